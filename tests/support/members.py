"""A site that wants a session, beside another origin that must learn nothing of it."""

from support.crawling import article
from support.pages import PROSE, page


def add_members_app(site, path, other, script=""):
    """A shell whose script runs `script`, calls on the other origin in every way, and shows its own cookies."""
    frame, data = other.add(f"{path}-frame", article("Frame")), other.add(f"{path}-data", "{}")
    site.add(f"{path}-away", "", status=302, headers={"Location": other.add(f"{path}-landing", "Landed")})
    site.routes[f"{path}-whoami"] = lambda handler: handler.reply(
        "; ".join(sorted((handler.headers["Cookie"] or "nobody").split("; "))),
        headers={"Set-Cookie": f"renewed={path[1:]}; Path=/; HttpOnly"},
    )
    code = f"""const who = await (await fetch("{path}-whoami")).text(); {script}
        await Promise.all(["{data}", "{path}-away"].map(url => fetch(url, {{mode: "no-cors"}})));
        for (const src of ["{frame}", "{path}-away"]) await new Promise(onload =>
            document.body.append(Object.assign(document.createElement("iframe"), {{src, onload}})));
        root.innerHTML = `<h1>${{who}}</h1><h2>${{navigator.language}}</h2>{PROSE}`;"""
    bundle = f"/assets{path}/index-4f9c2a1b.js"
    site.add(bundle, code, content_type="text/javascript")
    return site.add(path, page('<div id="root"></div>', f'<script type="module" src="{bundle}"></script>'))


def sent(site, path, header):
    """The header's value in each request for the path."""
    return [request.headers[header] for request in site.requests if request.path == path]


def secrets_seen_by(site):
    return [
        (seen.path, name)
        for seen in site.requests
        for name, value in seen.headers.items()
        if "secret" in value
    ]
