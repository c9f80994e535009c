"""Small pages that would cost a parser dearly, and untidy ones that would not. Benchmarks time them too."""


def numbered(pattern, count):
    return "".join(pattern.replace("N", str(number)) for number in range(count))


HOSTILE = {
    "too large": lambda: "<p>" + "a" * 17_000_000,
    "too many tags": lambda: "<br>" * 1_500_000,
    "too many stray tags": lambda: "<p>" + "</b>" * 300_000,
    "100,000 nested div": lambda: "<div>" * 100_000,
    "2,000 nested div": lambda: "<div>" * 2000 + "text",
    "2,000 nested span": lambda: "<p>text" + "<span>" * 2000 + "text",
    "nested in capitals, self-closed": lambda: "<DIV/>" * 100_000,
    "nested among stray end tags": lambda: "<div></span>" * 100_000,
    "nested with end tags in comments": lambda: "<div><!-- </div> -->" * 50_000,
    "nested with end tags in attributes": lambda: '<div title="</div>">' * 50_000,
    "nested with ignored end tags": lambda: "<span><div></span>" * 50_000,
    "nested lists": lambda: "<ul><li>" * 50_000,
    "nested tables": lambda: "<table><tr><td>" * 30_000,
    "nested in svg": lambda: "<svg>" + "<g>" * 100_000,
    "nested after a long plain start": lambda: "<p>text</p>" * 70_000 + "<div>" * 100_000,
    "unclosed formatting": lambda: "<p>" + numbered("<b id=N>", 2000) + "<p>x" * 2000,
    "unclosed formatting, shallow": lambda: "<p>" + numbered("<font size=N>", 900) + "<p>x" * 5000,
    "unclosed formatting, one a block": lambda: numbered("<div><i id=N>x</div>", 3000),
    "one heavy unclosed tag": lambda: '<p><b title="' + "x" * 500_000 + '">' + "<p>x" * 3000,
    "one heavy unclosed link": lambda: '<p><a href="' + "x" * 500_000 + '">' + "<p>x" * 3000,
    "30,000 attributes": lambda: "<div" + numbered(" aN", 30_000) + ">",
    "attributes with brackets in them": lambda: "<div" + numbered(" aN='>' bN=\">\"", 15_000) + ">",
    "attributes after an open quote": lambda: '<!-- <a b=" --><div' + numbered(" aN", 30_000) + ">",
    "attributes spread over body tags": lambda: "".join(
        "<body" + numbered(f" a{n}-N", 500) + ">" for n in range(100)
    ),
    "different attribute names": lambda: numbered(
        "<p" + "".join(f" {c}N" for c in "abcdefghijklmnop") + "></p>", 5000
    ),
    "different names behind a quoted bracket": lambda: numbered("<p x='>' aN bN cN dN eN fN gN hN>", 10_000),
    "different names on end tags": lambda: "<p>" + numbered("</p aN bN cN dN eN fN gN hN>", 10_000),
    "different tag names": lambda: numbered("<x-N></x-N>", 80_000),
    "hundreds of attributes on every tag": lambda: ("<p" + numbered(" aN", 900) + ">") * 1000,
    "one attribute a million times": lambda: "<p" + " a" * 1_000_000 + ">",
    "crowded formatting tags, all alike": lambda: numbered("<b" + numbered(" aN", 100) + " z=N>", 900),
    "many tags deep inside": lambda: "<span>" * 1000 + "<p></p>" * 200_000,
    "text between rows": lambda: "<table>" + "misplaced<tr><td>a</td></tr>" * 40_000,
    "long text between a few rows": lambda: "<table>" + ("x" * 1000 + "<tr a=b>") * 5000,
    "text among dropped tags": lambda: ("x" * 500 + "<td a=b>") * 5000,
    "text among comments after the body": lambda: ("x" * 500 + "</body><!---->") * 5000,
    "nested among cells outside a table": lambda: "<td><div>" * 20_000,
    "nested items of two kinds": lambda: "<dd><li>" * 20_000,
    "nested annotations": lambda: "<rt></x>" * 20_000,
    "nested links in svg": lambda: "<svg>" + "<a></x>" * 20_000,
    "void elements nested in svg": lambda: "<svg>" + "<source>" * 50_000,
    "text among tags after the head": lambda: "<head></head>" + (" " * 500 + "<meta a=b>") * 5000,
    "a huge page of untidy tags": lambda: "<dl>" + "<dt>a<dd>b" * 400_000,
    "tidy paragraphs after unclosed formatting": lambda: (
        "<p>" + numbered("<b id=N>", 30) + "<p>x</p>" * 50_000
    ),
}
UNTIDY = {
    "20,000 options": lambda: "<select>" + numbered("<option>N", 20_000),
    "unclosed paragraphs": lambda: numbered("<p>text N", 20_000),
    "unclosed items": lambda: "<ul>" + numbered("<li><a href=/N>item", 10_000),
    "unclosed cells and fonts": lambda: "<table>" + numbered("<tr><td><font size=N>a<td><span>b", 5000),
    "the same unclosed font": lambda: "<p><font size=2>text" * 10_000,
    "self-closed drawings": lambda: "<svg>" + '<path d="M0 0"/>' * 20_000 + "</svg>",
    "tags in a script": lambda: "<script>x = '" + "<div>" * 20_000 + "'</script>",
    "1,000 nested div": lambda: "<div>" * 1000 + "text",
    "one attribute 3,000 times": lambda: "<a" + ' data-track="menu"' * 3000 + ">Home</a>",
    "a table of 100,000 rows": lambda: (
        "<table>" + numbered('<tr><td><a href="/N">N</a></td><td>Quay</td></tr>', 100_000)
    ),
    "100,000 unclosed rows": lambda: (
        "<font><table>" + numbered("<tr><!----><td>N<!-- --><td><b>Quay", 100_000)
    ),
    "100,000 items": lambda: "<ul>" + numbered('<li class="boat"><a href="/N">Boat N</a></li>\n', 100_000),
    "a long definition list": lambda: "<dl>" + numbered("<dt>N<dd>a boat", 75_000),
    "a large drawing": lambda: "<svg>" + numbered('<g><rect x="N"/></g>', 75_000),
    "custom elements in an unclosed font": lambda: "<font>" + numbered("<x-a>N<hr></x-a>", 45_000),
    "a meta tag on each line": lambda: "<head></head><body>" + "Quay <meta itemprop=a>\n" * 40_000,
    "stray ends of paragraphs": lambda: "<div>" + "High water at six.</p>" * 20_000,
    "a comma after each row": lambda: "<table>" + "<tr><td>a</td></tr>," * 10_000,
    "a long data address": lambda: '<img src="data:' + "x" * 2_000_000 + '">',
}
