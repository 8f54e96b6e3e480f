"""Judges what was collected: a class under the sealed rule, or a live reading."""

from typing import Any

from itemadapter import ItemAdapter

from cardprobe.items import EndpointItem, ReplyItem
from cardprobe.protocol.reading import endpoint_line
from cardprobe.rule import reply


class ClassifyReply:
    def process_item(self, item: Any) -> Any:
        if isinstance(item, ReplyItem):
            fields = ItemAdapter(item)
            fields["classed"] = reply.classify(fields["reply"])
        return item


class ReadEndpoint:
    def process_item(self, item: Any) -> Any:
        if isinstance(item, EndpointItem):
            endpoint = item.endpoint
            ItemAdapter(item)["line"] = endpoint_line(
                endpoint.url, endpoint.domains, item.exchanges
            )
        return item
