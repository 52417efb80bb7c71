"""The public hosts of source and builds: GitHub, Cloudflare Pages, and their embedded forms."""
