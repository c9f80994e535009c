from jsgate.features.content.article import article_of
from jsgate.features.content.text import read_content


def read_article(html, url=None, *, headers=None, agent=None, rendered=False):
    return article_of(read_content(html, url, rendered=rendered), headers, agent)
