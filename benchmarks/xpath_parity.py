"""Does an absolute XPath made in Chromium select the same element in jsgate?

    python benchmarks/xpath_parity.py CORPUS [--pages 400]

Scripting is on, a content security policy blocks the page's scripts, and no request leaves the machine.
Both sides get the same decoded text, since Chromium's guess at an undeclared charset is not under test.
Two elements are the same when their name, attributes and whole text are equal.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from playwright.sync_api import sync_playwright

from jsgate.features.html.document import decode
from jsgate.features.html.selectors import SelectablePage
from jsgate.files.warc_reader import read_responses
from jsgate.web.browser.launch import launch_options

ADDRESS = "http://page.invalid/"
# The path is built as the inspector's "Copy full XPath" builds it.
SAMPLE = """count => {
  const step = element => {
    const peers = [...element.parentNode.children].filter(other => other.localName === element.localName);
    const name = /^[a-z][\\w.-]*$/i.test(element.localName) ? element.localName : null;
    if (!name) return `*[${[...element.parentNode.children].indexOf(element) + 1}]`;
    return peers.length > 1 ? `${name}[${peers.indexOf(element) + 1}]` : name;
  };
  const path = element => (element.parentElement ? path(element.parentElement) : "") + "/" + step(element);
  const all = [...document.querySelectorAll("*")];
  const size = Math.min(count, all.length);
  return Array.from({length: size}, (_, n) => all[Math.floor((n + 0.5) * all.length / size)]).map(element => [
    path(element),
    element.localName,
    // Under a policy, Chromium moves a nonce from the attribute to a property.
    Object.fromEntries([...element.attributes].map(
      ({name, value}) => [name, name === "nonce" && element.nonce || value])),
    element.textContent,
  ]);
}"""


def launch_offline(playwright):
    """Routes do not see `preconnect` and `dns-prefetch`, so no name resolves either."""
    options = launch_options()
    options["args"].append("--host-resolver-rules=MAP * ~NOTFOUND")
    return playwright.chromium.launch(**options)


def compare(browser_page, html, elements):
    """For evenly spaced elements, give the XPath and how our element differs, or None if it does not."""
    headers = {"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": "default-src 'none'"}
    browser_page.unroute_all()
    browser_page.route("**/*", lambda route: route.abort("aborted"))
    browser_page.route(ADDRESS, lambda route: route.fulfill(body=html, headers=headers), times=1)
    browser_page.goto(ADDRESS, wait_until="domcontentloaded")
    ours = SelectablePage(html)
    return [
        (path, difference(list(ours.select(path)), *rest))
        for path, *rest in browser_page.evaluate(SAMPLE, elements)
    ]


def difference(found, name, attributes, text):
    if len(found) != 1:
        return f"{len(found)} elements"
    [node] = found
    if node.tag != name:
        return "another name"
    if {key: value or "" for key, value in node.attributes.items()} != attributes:
        return "other attributes"
    return None if node.text() == text else "other text"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--pages", type=int, default=400)
    parser.add_argument("--elements", type=int, default=50, help="for each page")
    arguments = parser.parse_args()
    responses = [
        page for file in sorted(arguments.corpus.glob("*/*.warc.gz")) for page in read_responses(str(file))
    ]
    responses = random.Random(0).sample(responses, min(arguments.pages, len(responses)))
    sampled = differing = 0
    with sync_playwright() as playwright, launch_offline(playwright) as browser:
        browser_page = browser.new_page(offline=True)
        for response in responses:
            results = compare(browser_page, decode(response.body, response.content_type), arguments.elements)
            wrong = [(path, how) for path, how in results if how]
            sampled += len(results)
            differing += len(wrong)
            if wrong:
                print(response.url, dict(Counter(how for _, how in wrong)), "first at", wrong[0][0])
        print(f"Chromium {browser.version}, {len(responses)} pages, {sampled} elements")
    print(f"same element: {1 - differing / sampled:.3%} ({differing} differ; the target is 99.5%)")


if __name__ == "__main__":
    main()
