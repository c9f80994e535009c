"""Tells the replies of a forum's thread or a page of questions and answers from the comments under an article.

Replies are what such a page is for, but a short one looks like a toolbar or a teaser, and a row of them after a
long first post looks like comments.
"""

import re
from functools import cached_property
from itertools import islice, pairwise

from jsgate.features.content.walk.boxes import FIELD, MAX_NAME_CHARS, Box
from jsgate.features.content.walk.reader import Walk
from jsgate.features.content.zones.measures import Measures

# `reply-12` and `reply-body` name a reply, but `reply-button` does not.
_END_OF_NAME = r"(?:$|\s|[-_]{1,2}(?:\d|body|content|text|item))"
_NAMED_REPLY = re.compile(rf"(?:answer|reply){_END_OF_NAME}")
_NAMED_COMMENT = re.compile(rf"\s(?:comment|message|post){_END_OF_NAME}")
_THREAD_ADDRESS = re.compile(r"\b(?:forums?|threads?|discussions?|questions|issues|comments)[./]|viewtopic")
_THREAD_TYPE = re.compile("DiscussionForumPosting|QAPage")
_DATE = re.compile(r"\d:\d\d|\b20\d\d\b|\bago\b|\d[./-]\d\d?[./-]\d")
_POST_TAGS = frozenset({"div", "article", "section", "li", "td", "blockquote"})
_MAX_DATE_CHARS = 60
_MAX_BYLINE_PASSAGES = 100
_MIN_REPLY_BYTES = 15
_DATED_SHARE = 0.6


class Thread:
    """`start` is the position of the first passage after the page's title."""

    def __init__(self, walk: Walk, measures: Measures, root: Box, start: int) -> None:
        self._walk, self._measures, self._root = walk, measures, root
        prose = (at for at in range(start, root.end) if measures.prose_between(at, at + 1))
        around = (box for at in islice(prose, 1) for box in reversed(root.path_to(at)))
        self._first_post = next(
            (box.shape() for box in around if box.tag in _POST_TAGS and box.get("class")), None
        )
        """The shape of the element that holds the page's opening text."""
        self._holds_reply: dict[Box, bool] = {}

    def holds_reply(self, box: Box) -> bool:
        if box not in self._holds_reply:
            has_text = box.end > box.start
            self._holds_reply[box] = has_text and (
                self._is_reply(box) or any(map(self.holds_reply, box.boxes()))
            )
        return self._holds_reply[box]

    def _is_reply(self, box: Box) -> bool:
        """A reply is marked up as the first post is, or is named as a reply, or is a comment on a forum's page."""
        if not box.attrs or box.tag not in _POST_TAGS:
            return False
        if box.shape() == self._first_post and self._has_dated_posts:
            return True
        if box.holds & FIELD or self._measures.text(box) - self._measures.linked(box) < _MIN_REPLY_BYTES:
            return False
        names = f" {box.get('id')} {box.get('itemprop')} {box.get('class')}"[:MAX_NAME_CHARS].lower()
        return bool(
            _NAMED_REPLY.search(names) or (_NAMED_COMMENT.search(names) and self._says_it_is_a_thread)
        )

    @cached_property
    def _has_dated_posts(self) -> bool:
        """Whether more posts follow the first at once, with dates between them. An article's sections have none."""
        texts = self._walk.texts
        posts = [box for box in self._root.find() if box.end > box.start and box.shape() == self._first_post]
        gaps = [texts[before.end : after.start] for before, after in pairwise(posts)]
        dated = sum(any(len(text) < _MAX_DATE_CHARS and _DATE.search(text) for text in gap) for gap in gaps)
        return bool(gaps) and len(gaps[0]) <= _MAX_BYLINE_PASSAGES and dated >= _DATED_SHARE * len(gaps)

    @cached_property
    def _says_it_is_a_thread(self) -> bool:
        """Whether its address says so, or the type that it declares in the terms of schema.org."""
        document = self._walk.document
        typed = document.tree.css('[itemtype], script[type="application/ld+json"]')
        types = (node.text() if node.tag == "script" else node.attrs.sget("itemtype") for node in typed)
        return bool(_THREAD_ADDRESS.search(document.url or "")) or any(map(_THREAD_TYPE.search, types))
