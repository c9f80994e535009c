"""Site memory on Valkey or Redis, which the processes of many machines share.

`servers` reads the address and keeps the connections, `store` lays out the keys and has the scripts that
change them, and `copying` brings a file's contents in. Only an address loads this folder and its client library.
"""
