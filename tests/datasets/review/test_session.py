import random

from jsgate.datasets.labelling.reviews import answers_of, find_reviews, save_review
from jsgate.datasets.review.cases import Case
from jsgate.datasets.review.session import ReviewSession, Search

URLS = [f"https://harbour.example/{name}" for name in "abc"]


def start(folder):
    return ReviewSession(
        folder, [Case(url, "render", None, 0.5, True, 0) for url in URLS], find_reviews([folder])
    )


def undo(session):
    last = session.last_change()
    session.save(last["number"], last["before"], is_undo=True)


def test_undo_retraces_every_state_whenever_the_server_restarts(tmp_path):
    chance, session, states = random.Random(0), start(tmp_path), [{}]
    for _ in range(150):
        if chance.random() < 0.3:
            session = start(tmp_path)
        assert (session.last_change() is None) == (len(states) == 1)
        if len(states) > 1 and chance.random() < 0.45:
            undo(session)
            states.pop()
        else:
            number, answer = chance.randrange(3), chance.choice(["render", "static", "unsure", None])
            session.save(number, answer)
            states.append(
                {url: given for url, given in (states[-1] | {URLS[number]: answer}).items() if given}
            )
        assert answers_of(find_reviews([tmp_path])) == states[-1]


def test_undo_restores_an_answer_from_another_file(tmp_path):
    (tmp_path / "sub").mkdir()
    save_review(tmp_path / "sub", URLS[0], "render")
    start(tmp_path).save(0, "static")
    undo(start(tmp_path))
    assert answers_of(find_reviews([tmp_path])) == {URLS[0]: "render"}


def test_a_search_for_answered_pages_is_gone_through_once(tmp_path):
    session = start(tmp_path)
    for number in (0, 2):
        session.save(number, "static")
    assert [session.next_page(after, Search(only="differs")) for after in (0, 2)] == [2, None]
