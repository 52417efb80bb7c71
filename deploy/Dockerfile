# One image for every process. From the project's root:
#   docker build -f deploy/Dockerfile -t tcab .

FROM node:22-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git libstdc++6 tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=node /usr/local/bin/node /usr/local/bin/node

FROM base AS build
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
RUN npm install --prefix /opt/wrangler --ignore-scripts --no-audit --no-fund wrangler@4.86.0
WORKDIR /source
COPY . .
# The wheel's own hook would go on without the browser libraries. An image must not.
RUN python scripts/vendor_files.py \
    && python -m venv /opt/tcab \
    && /opt/tcab/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM base
RUN useradd --uid 10001 --user-group --home-dir /data tcab \
    && install -d -o tcab -g tcab -m 700 /data /catalog /artifacts
COPY --from=build /opt /opt
COPY deploy/clone-catalog.sh /usr/local/bin/clone-catalog
ENV PATH=/opt/tcab/bin:/opt/wrangler/node_modules/.bin:$PATH \
    TCAB_DATA_DIR=/data \
    TCAB_BACKEND_CHECKOUT=/catalog/checkout \
    TCAB_BACKEND_BIND=0.0.0.0:8787 \
    TCAB_ARTIFACTS_BIND=0.0.0.0:8790
USER 10001:10001
WORKDIR /data
EXPOSE 8787 8790
# tini reaps what is left of a git or a wrangler that a worker had to stop.
ENTRYPOINT ["tini", "--", "tcab"]
CMD ["serve"]
