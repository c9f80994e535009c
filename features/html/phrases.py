"""What pages say while they wait for JavaScript, in many languages, and a fast way to look for it."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick, Implementation


def folded(text: str) -> bytes:
    """Text as `Lexicon` reads it. Only ASCII changes case, which is many times quicker than `str.lower`."""
    return text.encode("utf-8", "replace").lower()


def tally(names: Iterable[str]) -> defaultdict[str, int]:
    """How often each name occurs. A `Counter` is several times slower to make, and to ask for a name it lacks."""
    counts: defaultdict[str, int] = defaultdict(int)
    for name in names:
        counts[name] += 1
    return counts


class Lexicon:
    """Named groups of literal strings, separated by `|`, all searched for in one pass."""

    def __init__(self, groups: Mapping[str, str]) -> None:
        self.groups = groups

    @cached_property
    def _search(self) -> tuple[BytesAhoCorasick, list[str]]:
        """The automaton, and the group of each of its strings. It is built late, since some are seldom used."""
        entries = dict.fromkeys(
            (folded(spelling), group)
            for group, literals in self.groups.items()
            for literal in literals.split("|")
            for spelling in ((literal,) if literal.isascii() else (literal, literal.capitalize()))
        )
        automaton = BytesAhoCorasick([literal for literal, _ in entries], implementation=Implementation.DFA)
        return automaton, [group for _, group in entries]

    def count(self, text: bytes) -> defaultdict[str, int]:
        """How often each group occurs in `folded` text."""
        automaton, groups = self._search
        return tally([groups[hit[0]] for hit in automaton.find_matches_as_indexes(text, True)])

    def find(self, text: bytes) -> set[str]:
        automaton, groups = self._search
        return {groups[hit[0]] for hit in automaton.find_matches_as_indexes(text, True)}

    def locate(self, text: bytes, groups: Container[str]) -> set[tuple[int, str]]:
        """Which of the groups occur in which of the text's NUL-separated parts."""
        automaton, group_of = self._search
        found, part, read = set(), 0, 0
        for index, _, end in automaton.find_matches_as_indexes(text, True):
            if group_of[index] in groups:
                part, read = part + text.count(b"\0", read, end), end
                found.add((part, group_of[index]))
        return found


PHRASES = Lexicon(
    {
        "loading": (
            "loading|please wait|one moment|fetching|initializing|initialising|cargando|carregando|a carregar|"
            "chargement|caricamento|wird geladen|werden geladen|lädt|lade |laden.|laden…|ładowanie|wczytywanie|"
            "načítání|načítám|načítavam|betöltés|se încarcă|yükleniyor|laddar|laster|indlæser|ladataan|memuat|"
            "đang tải|загрузка|загружа|завантаження|зареждане|φόρτωση|טוען|"
            "جاري التحميل|جار التحميل|جارٍ التحميل|جارٍ تحميل|جاري تحميل|"
            "بارگذاری|लोड हो|กำลังโหลด|加载中|正在加载|載入中|正在載入|加載中|読み込み中|読込中|로딩|불러오는 중"
        ),
        "javascript": "javascript|java script|java-script| js |джаваскрипт|جافا سكريبت|자바스크립트|ジャバスクリプト",
        "enable": (
            "enable|requir|need|turn on|disabled|turned off|switch|without|must |allow|support|activ|aktiv|"
            "habilit|necesit|necessi|nécessi|besoin|requier|requer|abilit|attiv|richiede|benötig|einschalten|"
            "erforderlich|inschakel|ingeschakeld|nodig|vereist|włącz|wymaga|povol|zapn|vyžaduje|engedélyez|"
            "etkinleştir|gerek|kräver|kræver|krever|käyttöön|vaatii|aktifkan|bật|включ|требует|необходим|увімк|"
            "потріб|ενεργοποι|הפעל|להפעיל|تفعيل|تمكين|فعال|सक्षम|เปิดใช้|启用|开启|啟用|開啟|需要|有効|必要|"
            "활성화|필요|사용"
        ),
        "nothing": (
            "no results|nothing found|not found|no items|no posts|no data|0 results|0 items|no products|no events|"
            "keine ergebnisse|aucun résultat|sin resultados|no se encontraron|nenhum resultado|nessun risultato|"
            "ничего не найдено|暂无|没有找到|見つかりません|결과가 없"
        ),
    }
)
REMARKS = Lexicon(
    {
        "filled": (
            "dynamic|by javascript|via javascript|with javascript|from javascript|by js|via js|with js|from js|"
            ".js |populat|injected|inserted|loaded|rendered|filled|will be|will go|go here|goes here|.json|"
            "dinámic|dinamic|dinâmic|dynamiq|dynamisch|por js|par js|per js|cargar|carregad|динамич|загруж|"
            "动态|動態|動的|동적"
        )
    }
)
