"""Gives each reply its class under the sealed rule."""

from typing import Any

from itemadapter import ItemAdapter

from cardprobe.items import ReplyItem
from cardprobe.rule import reply


class ClassifyReply:
    def process_item(self, item: Any) -> Any:
        if isinstance(item, ReplyItem):
            fields = ItemAdapter(item)
            fields["classed"] = reply.classify(fields["reply"])
        return item
