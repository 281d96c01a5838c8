# cd deploy && docker compose up
services:
  sandboxx:
    image: sandboxx-server
    build:
      context: ..
      dockerfile: deploy/Containerfile
      args:
        BASE: ${SANDBOXX_SERVER_BASE:-docker.io/library/debian:13-slim}
    ports:
      - "127.0.0.1:9998:9998"
    environment:
      # As with Tika, whoever reaches the port is served, unless a token is set.
      SANDBOXX_ALLOW_ANONYMOUS: "true"
      SANDBOXX_TOKEN: ${SANDBOXX_TOKEN:-}
      SANDBOXX_JOBS: "2"
    mem_limit: 3g # --memory for each job, and the server
    pids_limit: 512
    read_only: true
    volumes:
      - /spool
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Docker's own profiles forbid the namespaces and mounts that bubblewrap makes.
      - seccomp:./seccomp.json
      - apparmor:unconfined
    init: true
    restart: unless-stopped
    stop_grace_period: 150s
