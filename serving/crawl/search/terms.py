"""How pages and queries are cut into the words that the index compares.

Case and accents do not count, and nothing is stemmed. Punctuation separates words and is never an operator, so
`e-mail` is the phrase "e mail", but `C++` and `C#` are words. In a script that is written without spaces each letter
is a word, so that a query of any length is found, as a phrase, inside longer text.
"""

import re
import unicodedata
from dataclasses import dataclass

from jsgate.errors import LimitError
from jsgate.features.html.words import UNSPACED

MAX_QUERY_LENGTH = 1000

# Korean is among these because, although it has spaces, it joins particles to the word before them.
_ONE_BY_ONE = f"[{UNSPACED}\u3005-\u3007\uac00-\ud7a3]"
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\xad\u200c\u200d\ufe00-\ufe0f]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
# `+` and `#` belong to a word only at its end, as in C++ and C#.
_LOOSE_SIGNS = re.compile(r"(?<![a-z+#])[+#]+|(?<![+#])[+#]++(?=\S)")
_GAP = re.compile(f"(?<={_ONE_BY_ONE} ) (?= ++{_ONE_BY_ONE})")
_TERM = re.compile(r'["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)')


class _Letters(dict[int, str]):
    """A table for `str.translate` that works out how to fold a letter when it first meets it."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if re.match(_ONE_BY_ONE, letter):
            plain = f" {letter} "
        else:
            bare = _ACCENT.sub("", unicodedata.normalize("NFD", letter.casefold())).translate(_STROKES)
            plain = "".join(c if c in "+#" or unicodedata.category(c)[0] in "LMN" else " " for c in bare)
        self[code] = plain
        return plain


_LETTERS = _Letters()


def fold_letters(text: str) -> str:
    """The text without case, accents or punctuation, and with spaces round each letter of an unspaced script."""
    return unicodedata.normalize("NFKC", text).translate(_LETTERS)


def mark_words(folded: str) -> str:
    """Blanks out any `+` or `#` that ends no word, and marks the gaps in unspaced text. The length stays the same.

    A Japanese word is sought as a phrase of its letters. The mark keeps it from matching across a comma or a space.
    """
    if "+" in folded or "#" in folded:
        folded = _LOOSE_SIGNS.sub(lambda signs: " " * len(signs[0]), folded)
    return folded if folded.isascii() else _GAP.sub("¦", folded)


def words_of(text: str) -> str:
    return mark_words(fold_letters(text))


@dataclass(frozen=True, slots=True)
class Query:
    """Terms that a page must all have. Each is a run of words."""

    terms: tuple[tuple[str, ...], ...]

    @classmethod
    def parse(cls, text: str) -> "Query":
        if len(text) > MAX_QUERY_LENGTH:
            raise LimitError(f"the query is longer than the limit of {MAX_QUERY_LENGTH:,} characters")
        terms = (tuple(words_of(phrase or word).split()) for phrase, word in _TERM.findall(text))
        return cls(tuple(dict.fromkeys(filter(None, terms))))

    def expression(self) -> str:
        """The query in FTS5's language. Words hold no quote, so nothing that was typed can be an operator."""
        return " ".join(f'"{" ".join(term)}"' for term in self.terms)

    def patterns(self) -> list[re.Pattern[str]]:
        """For each term, a pattern that finds it in the result of `words_of`."""
        return [re.compile(rf"(?<!\S){' +'.join(map(re.escape, term))}(?!\S)") for term in self.terms]
