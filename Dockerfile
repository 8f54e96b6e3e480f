FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
# As constraints, the pins hold without bringing in the tools for development.
RUN python -m venv /opt/cardprobe \
    && /opt/cardprobe/bin/pip install --no-cache-dir --constraint requirements.txt ".[serve]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /var/lib/cardprobe cardprobe \
    && install -d -o cardprobe -g cardprobe -m 700 /var/lib/cardprobe
COPY --from=build /opt/cardprobe /opt/cardprobe
COPY deploy/harvest-daily /opt/cardprobe/bin/
ENV PATH=/opt/cardprobe/bin:$PATH \
    CARDPROBE_DB=/var/lib/cardprobe/ledger.sqlite \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /var/lib/cardprobe
VOLUME /var/lib/cardprobe
EXPOSE 8000
ENTRYPOINT ["cardprobe"]
CMD ["--help"]
