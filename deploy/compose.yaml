# A deployment on one machine, releasing to GitHub, Cloudflare Pages and R2. See docs/operations.md.
name: tcab

x-tcab: &tcab
  image: tcab
  pull_policy: never
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s

x-settings: &settings
  TCAB_ENV: ${TCAB_ENV:?}
  TCAB_BACKEND_DATABASE_URL: postgresql://tcab:${POSTGRES_PASSWORD:?}@postgres/tcab
  TCAB_REDIS_URL: redis://redis:6379/0
  TCAB_ARTIFACTS_ROOT: /artifacts
  TCAB_GITHUB_ORG: ${TCAB_GITHUB_ORG:?}
  TCAB_PAGES_PROJECT: ${TCAB_PAGES_PROJECT:?}
  TCAB_R2_BUCKET: ${TCAB_R2_BUCKET:?}
  TCAB_R2_ACCOUNT_ID: ${CLOUDFLARE_ACCOUNT_ID:?}
  TCAB_SNAPSHOT_PUBLIC_URL: ${TCAB_SNAPSHOT_PUBLIC_URL:?}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tcab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tcab]
      interval: 5s

  # Its messages are only hints, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  checkout:
    <<: *tcab
    restart: "no"
    entrypoint: [clone-catalog]
    environment:
      CATALOG_REPOSITORY: ${CATALOG_REPOSITORY:?}
      CATALOG_BRANCH: ${CATALOG_BRANCH:?}
    volumes: ["catalog:/catalog"]

  api:
    <<: *tcab
    command: [serve]
    environment:
      <<: *settings
      TCAB_READS: accounts
      TCAB_PUBLIC_URL: ${TCAB_PUBLIC_URL:?}
      TCAB_ARTIFACTS_PUBLIC_URL: ${TCAB_ARTIFACTS_PUBLIC_URL:?}
      TCAB_BUILDS_DOMAIN: ${TCAB_BUILDS_DOMAIN:?}
      TCAB_R2_ACCESS_KEY_ID: ${SERVER_R2_ACCESS_KEY_ID:?}
      TCAB_R2_SECRET_ACCESS_KEY: ${SERVER_R2_SECRET_ACCESS_KEY:?}
    # For a TLS proxy on this machine, such as one-server/nginx.conf.
    ports: ["127.0.0.1:8787:8787", "127.0.0.1:8790:8790"]
    volumes: ["catalog:/catalog", "artifacts:/artifacts"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8787/readyz")
      interval: 10s
      start_period: 2m
    depends_on:
      postgres: {condition: service_healthy}
      checkout: {condition: service_completed_successfully}

  worker:
    <<: *tcab
    command: [worker]
    scale: 2
    environment:
      <<: *settings
      TCAB_R2_ACCESS_KEY_ID: ${WORKER_R2_ACCESS_KEY_ID:?}
      TCAB_R2_SECRET_ACCESS_KEY: ${WORKER_R2_SECRET_ACCESS_KEY:?}
      GH_TOKEN: ${GH_TOKEN:?}
      CLOUDFLARE_ACCOUNT_ID: ${CLOUDFLARE_ACCOUNT_ID:?}
      CLOUDFLARE_API_TOKEN: ${CLOUDFLARE_API_TOKEN:?}
      TCAB_SITE_DEPLOY_HOOK_URL: ${TCAB_SITE_DEPLOY_HOOK_URL:-}
    volumes: ["artifacts:/artifacts"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

volumes:
  postgres:
  artifacts:
  catalog:
