"""The gate over HTTP, on BentoML.

`server` starts BentoML with `definition`, which mounts `app` in each worker. A request passes `access` and
`intake`, is checked against `messages`, and is answered by `routes` from the gate that `live_gate` keeps up
to date. `openapi` and `front_page` describe the routes, and `bento` packs the service for a container.
The client, `jsgate.serving.client`, uses only `limits` and `bodies`, which need no extra.
"""
