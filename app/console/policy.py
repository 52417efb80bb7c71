"""The headers of every console page. They let it load nothing but our own files and builds."""

from app.viewers import script_sources
from models.addresses import origin_of
from models.links import Links


def page_headers(links: Links) -> dict[str, str]:
    artifacts = origin_of(links.artifacts)
    snapshot = origin_of(links.snapshot) if links.snapshot else ""
    policy = {
        "default-src": "'none'",
        "script-src": f"'self' {script_sources('/static/')}",
        "style-src": "'self'",
        "img-src": f"'self' {artifacts} {snapshot}",
        "media-src": artifacts,
        "connect-src": f"'self' {artifacts}",
        # A reference build is wherever the catalog's lockfile says, so any secure host may be one.
        "frame-src": f"{origin_of(links.build('*'))} https:",
        "form-action": "'self'",
        "base-uri": "'none'",
        "frame-ancestors": "'none'",
    }
    return {
        "Content-Security-Policy": "; ".join(f"{name} {rule}" for name, rule in policy.items()),
        "Cache-Control": "no-store",
        "Cross-Origin-Opener-Policy": "same-origin",
        # With "no-referrer", a form would be sent with the Origin "null", which the guard refuses.
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
