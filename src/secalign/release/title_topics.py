"""The main topics of many titles, for work that meets the same ones again and again."""

from functools import lru_cache

from secalign.release.topic_file import TopicFile


class TitleTopics:
    """Without a file, no title has one."""

    def __init__(self, topics: TopicFile | None) -> None:
        self._topics = topics
        self.of = lru_cache(maxsize=2**16)(self._of)
        self.is_appendix = lru_cache(maxsize=2**16)(self._is_appendix)

    def _of(self, wiki: str, title: str) -> int | None:
        found = self._topics and self._topics.membership(wiki, title)
        return found[0] if found else None

    def _is_appendix(self, wiki: str, title: str) -> bool:
        return bool(self._topics and self._topics.appendix_topic(wiki, title))
