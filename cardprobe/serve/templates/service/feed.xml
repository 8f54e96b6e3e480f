<?xml version="1.0" encoding="utf-8"?>
{% from "service/events/parts.html" import probe_met %}
{% set own = address ~ "/feed.atom" ~ ("?endpoint=" ~ key if key else "") %}
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ urn(own) }}</id>
<title>MCP status: changes{{ " at " ~ url if url }}{{ " (simulated hosts)" if simulated }}</title>
<updated>{{ updated }}</updated>
<author><name>cardprobe</name></author>
<link rel="self" type="application/atom+xml" href="{{ own }}"/>
<link rel="alternate" type="text/html" href="{{ address }}/{{ 'endpoints/' ~ key if key }}"/>
{% for shown in events %}
{% set event = shown.event %}
<entry>
<id>{{ urn(event.id ~ " " ~ event.vantage) }}</id>
<title type="text">{{ event.url|clipped(300) }}: {{ shown|headline }}</title>
<updated>{{ event.at }}</updated>
<category term="{{ event.kind }}"/>
<link rel="alternate" type="text/html" href="{{ address }}/events/{{ event.id|urlencode }}"/>
<summary type="text">Seen from {{ event.vantage }}.
{%- if event.kind == "state_changed" %} {{ probe_met(shown) }}
{%- elif event.kind == "tools_changed" %}
{%- for verb in ["added", "removed", "changed"] if event[verb] %} {{ verb|capitalize }}: {{ event[verb]|join(", ")|clipped(1000) }}.{% endfor %}
{%- for difference in event.diff[:5] if difference.tool in event.changed %}{% for change in difference|schema_changes(11) %}{% if loop.index > 10 %} And more.{% else %} In {{ difference.tool }}, {{ change.arguments|join(", ")|clipped(200) or difference.field }}: {{ change.said|clipped(300) }}.{% endif %}{% endfor %}{% endfor %}
{%- elif event.kind in ["clients_changed", "hidden_instructions"] %}
{%- for flaw in event.defects[:5] %} {{ "In %s: " % flaw.tool if flaw.tool }}{{ flaw.message }}{% endfor %}
{%- elif event.kind == "instructions_changed" and event.after %} They now read: {{ event.after|clipped(500) }}
{%- elif event.kind == "proof_lost" and event.resource %} The metadata is for {{ event.resource|clipped(300) }}.
{%- endif %}</summary>
</entry>
{% endfor %}
</feed>
