"""`jsgate sample` chooses which pages of a long list are worth collecting and labelling.

The method follows the one that Babbar published, which went from 2.8 million URLs to 10,086 live ones, and then to
200 that were reviewed. `candidates.py` filters and shuffles the list on disk. `sampler.py` has `probes.py` fetch
the candidates in that order, until each stratum has the number of pages that `strata.py` allots to it.
`sample_files.py` writes the result with its weights.
"""
