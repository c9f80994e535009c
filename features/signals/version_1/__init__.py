"""The first extractor, which release 0.1 had, sealed for the stored models that name its signals.

Those models were fitted to these very values, so nothing here may be improved. For the same reason the folder
imports nothing else of jsgate, and has its own copy of every word list. It is loaded only for a model or a table
that needs it. `declarations` lists the signals, and `survey` joins the other files' readings of one page.
"""
