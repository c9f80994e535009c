"""The gate as an HTTP service, on BentoML.

`server` starts BentoML with `definition`, which mounts `app` in each worker and reads the `settings`. A request
passes `access` and `intake`, is checked against `messages`, and is answered by `routes`, which count it in
`metrics`. `live_gate` holds the gate and reloads its model. `openapi` and `front_page` describe the routes, and
`bento` packs the service for a container. The client, `jsgate.serving.client`, uses only `limits` and `bodies`,
which need no extra.
"""
