"""One run of `jsgate score`, from its inputs to its result."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from itertools import groupby, islice

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.files.results import ParquetWriter, ResultRow, writer_for
from jsgate.serving.batch.counting import RowCounter
from jsgate.serving.batch.destination import Destination
from jsgate.serving.batch.inputs import expand_patterns, list_items
from jsgate.serving.batch.journal import DEFAULT, Journal, open_journal
from jsgate.serving.batch.local import local_runner
from jsgate.serving.batch.report import summary_report
from jsgate.serving.batch.scorer import Scorer
from jsgate.serving.batch.summary import ScoreRun, ScoreSummary
from jsgate.serving.batch.tasks import ArchiveTask, Batch, FilesTask, Runner, Task, UrlsTask, Wanted
from jsgate.web.fetch.addresses import is_web_address
from jsgate.web.fetch.settings import USER_AGENT, FetchSettings

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

_FILES_PER_TASK = 200
_URLS_PER_TASK = 500


@dataclass(frozen=True, slots=True)
class ScoreJob:
    inputs: Sequence[str]
    output: Destination
    scorer: Scorer
    fetch_settings: FetchSettings
    column: str | None = None
    report: Destination | None = None
    overwrite: bool = False
    workers: int = 1
    scheduler: str | None = None

    def run(self, progress: Progress) -> ScoreSummary:
        """Score what an earlier run of the same job has not, and write the result."""
        # A bad format or a missing extra must show now, not after hours of scoring.
        writer_for(self.output.name)(io.BytesIO()).finish()

        inputs = list(expand_patterns(self.inputs))
        notes: list[str] = []
        # The runner comes first, so that a bad scheduler leaves no unfinished job behind.
        with self._runner() as run, open_journal(self.output.resume_folder) as journal:
            self._protect_files(inputs, journal)
            journal.plan(
                list_items(inputs, self.column, self.fetch_settings, notes.append),
                self._settings(),
                self.overwrite,
            )
            resumed = len(journal)
            self._score(run, journal, progress)
            notes += [f"{without_login(name)} holds no HTTP response" for name in journal.empty_archives()]
            summary = self._write_result(journal, resumed, notes)
            if self.report:
                page = journal.folder / "report"
                page.write_text(summary_report(summary, self.output.name), "utf-8", "backslashreplace")
                self.report.publish(page)
        return summary

    def _protect_files(self, inputs: Sequence[str], journal: Journal) -> None:
        if self.report and self.report.is_at(self.output.name):
            raise InputError("the result and the report need different names")
        for destination in filter(None, (self.output, self.report)):
            if any(destination.is_at(given) for given in inputs if not is_web_address(given)):
                raise InputError(f"{destination.name} is one of the inputs; write to another file")
            unfinished = destination is self.output and journal.holds_job
            if destination.exists() and not (self.overwrite or unfinished):
                raise InputError(f"{destination.name} exists; add --overwrite to replace it")

    def _settings(self) -> dict[str, object]:
        """The settings that can change a row. Others, such as the pace of fetching, may differ on resuming."""
        fetching = self.fetch_settings
        model = {"--model": DEFAULT} if self.scorer.is_shipped_model else {}
        return self.scorer.settings | {
            **model,
            "--user-agent": DEFAULT if fetching.user_agent == USER_AGENT else fetching.user_agent,
            "--header": fetching.headers,
            "--cookie": fetching.cookies,
            "--robots": fetching.obey_robots,
            "--max-redirects": fetching.max_redirects,
            "--max-bytes": fetching.max_bytes,
            "--public-network": fetching.policy.public_networks,
        }

    def _score(self, run: Runner, journal: Journal, progress: Progress) -> None:
        title = "Scoring (kB)" if journal.count_pending("archive") else "Scoring"
        with (
            self._live_output(journal) as write,
            progress(title, journal.pending_steps()) as advance,
        ):

            def record(batch: Batch[ResultRow]) -> None:
                write(journal.add(batch))
                advance(batch.steps)

            run(self._tasks(journal), record)

    def _runner(self) -> AbstractContextManager[Runner]:
        if self.scheduler is None:
            return local_runner(self.scorer, self.workers)
        from jsgate.serving.batch.cluster import cluster_runner

        return cluster_runner(self.scorer, self.scheduler)

    def _tasks(self, journal: Journal) -> Iterator[Task]:
        for number, item in journal.pending("archive"):
            yield ArchiveTask(number, item, journal.first_gap(number), self.fetch_settings)
        files = journal.pending("page")
        while some := list(islice(files, _FILES_PER_TASK)):
            yield FilesTask(some)
        # URLs come last, so that no file waits for a slow host.
        if journal.count_pending("url"):
            urls = journal.spool_urls(by_site=self.scheduler is not None)
            for part in partition_by_site(urls, _URLS_PER_TASK) if self.scheduler else [urls]:
                yield UrlsTask(part, self.fetch_settings)

    @contextmanager
    def _live_output(self, journal: Journal) -> Iterator[Callable[[Iterable[ResultRow]], None]]:
        """Yield a function that adds rows to the result file while the job runs.

        It does nothing if the file is remote or Parquet, or if a budget may still change the rows.
        """
        path, writer_type = self.output.local_path, writer_for(self.output.name)
        if path is None or writer_type is ParquetWriter or self.scorer.budget is not None:
            yield lambda rows: None
            return
        with path.open("wb") as file:
            writer = writer_type(file)

            def write(rows: Iterable[ResultRow]) -> None:
                writer.write(rows)
                file.flush()

            write(journal)
            yield write

    def _write_result(self, journal: Journal, resumed: int, warnings: list[str]) -> ScoreSummary:
        finished = journal.folder / "result"
        with finished.open("wb") as file, closing(RowCounter()) as counter:
            writer = writer_for(self.output.name)(file)
            for row in self.scorer.within_budget(journal):
                writer.write([row])
                counter.add(row)
            writer.finish()
            run = ScoreRun(
                list(map(without_login, self.inputs)),
                self.scorer.threshold,
                self.scorer.tradeoff.recall,
                self.scorer.budget,
                require=list(self.scorer.require),
            )
            summary = counter.summary(run, resumed, warnings)
        self.output.publish(finished)
        return summary


def partition_by_site(urls: Iterable[Wanted], size: int) -> Iterator[list[Wanted]]:
    """Split URLs that are sorted by site into parts of at least `size`, keeping each site in one part."""
    part: list[Wanted] = []
    for _, of_site in groupby(urls, lambda wanted: wanted.site):
        part.extend(of_site)
        if len(part) >= size:
            yield part
            part = []
    if part:
        yield part
