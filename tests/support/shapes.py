"""Small pages that would cost a parser dearly, and untidy ones that would not. Benchmarks time them too."""


def numbered(pattern, count):
    return "".join(pattern.replace("N", str(number)) for number in range(count))


HOSTILE = {
    "too large": lambda: "<p>" + "a" * 17_000_000,
    "too many tags": lambda: "<br>" * 500_000,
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
    "a long data address": lambda: '<img src="data:' + "x" * 2_000_000 + '">',
}
