"""`jsgate score`: inputs are listed as items, loaded, scored, journalled and written in order."""
