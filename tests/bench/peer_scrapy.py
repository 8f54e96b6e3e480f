"""Stock Scrapy with its documented broad-crawl settings, and certificates verified."""

import scrapy
from peer_common import BODY, CONCURRENCY, HEADERS, TIMEOUT, report, speaks, urls
from scrapy.crawler import AsyncCrawlerProcess


class Stock(scrapy.Spider):
    name = "stock"
    ok = 0

    async def start(self):
        for url in urls():
            yield scrapy.Request(url, method="POST", body=BODY, headers=HEADERS)

    def parse(self, response):
        Stock.ok += speaks(response.body)


if __name__ == "__main__":
    process = AsyncCrawlerProcess(
        {
            "CONCURRENT_REQUESTS": CONCURRENCY,
            "DOWNLOAD_TIMEOUT": 18 * TIMEOUT,  # its default, since its own queue counts against it
            "DOWNLOAD_VERIFY_CERTIFICATES": True,
            "REACTOR_THREADPOOL_MAXSIZE": 20,
            "COOKIES_ENABLED": False,
            "RETRY_ENABLED": False,
            "REDIRECT_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "LOG_LEVEL": "ERROR",
        }
    )
    process.crawl(Stock)
    process.start()
    report(Stock.ok)
