"""Keeps the `user:password@` of a job's URLs off the disk."""

from jsgate.features.html.urls import split_login


class Logins:
    """Replaces each login in a URL by a numbered placeholder, and puts it back later.

    Every run lists the job's inputs again in the same order, so a run that resumes a job gives each login the
    same placeholder as before.
    """

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._logins: dict[str, str] = {}

    def hide(self, url: str) -> str:
        before, login, after = split_login(url)
        if not login:
            return url
        stand_in = self._stand_ins.setdefault(login, f"hidden-login:n{len(self._stand_ins)}")
        self._logins[stand_in] = login
        return f"{before}{stand_in}@{after}"

    def reveal(self, url: str) -> str:
        before, stand_in, after = split_login(url)
        return f"{before}{self._logins[stand_in]}@{after}" if stand_in in self._logins else url
