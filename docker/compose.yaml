# A farm on one machine; see docs/reference/deployment.md. POSTGRES_PASSWORD comes from the environment or from docker/.env.
x-store: &store
  TUNEFARM_DB: postgresql://tunefarm@postgres/tunefarm
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}

x-probe: &probe
  test: [CMD, tunefarm-probe, /tmp/alive]
  interval: 20s
  start_period: 2m

x-worker: &worker
  init: true
  restart: unless-stopped
  stop_grace_period: 1m
  healthcheck: *probe
  environment:
    TUNEFARM_KEY: /var/lib/tunefarm/keys/worker.key
  depends_on:
    key: {condition: service_completed_successfully}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: tunefarm
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    networks: [store]
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image first runs a temporary server on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tunefarm]
      interval: 5s
      start_period: 1m

  coordinator:
    image: tunefarm-coordinator
    build: {context: .., dockerfile: docker/Dockerfile, target: coordinator}
    # With DASHBOARD=0.0.0.0:8642, `docker compose port coordinator 8642` says where the dashboard is. Its token is
    # TUNEFARM_DASHBOARD_TOKEN, or else a new one in the log at each start.
    command: [coordinator, "--listen=tcp://0.0.0.0:5555", "--dashboard=${DASHBOARD:-off}", --probe-file=/tmp/alive]
    restart: unless-stopped
    environment:
      <<: *store
      TUNEFARM_DASHBOARD_TOKEN: ${TUNEFARM_DASHBOARD_TOKEN:-}
    networks: [default, store]
    ports:
      - "${TUNEFARM_PUBLISH:-127.0.0.1:5555}:5555"
      - "127.0.0.1::8642"
    healthcheck: *probe
    depends_on:
      postgres: {condition: service_healthy}

  # Makes the workers' key, once.
  key:
    build: {context: .., dockerfile: docker/Dockerfile, target: coordinator}
    entrypoint: [sh, -c, test -e keys/worker.key || tunefarm keys create compose --out keys/worker.key]
    environment: *store
    networks: [store]
    volumes:
      - keys:/var/lib/tunefarm/keys
    depends_on:
      postgres: {condition: service_healthy}

  worker-rocm:
    <<: *worker
    profiles: [rocm]
    image: tunefarm-worker-rocm
    build: {context: .., dockerfile: docker/Dockerfile, target: worker-rocm}
    command: [worker, "--connect=tcp://coordinator:5555", --backend=hip, --spool=spool, --probe-file=/tmp/alive]
    hostname: worker-rocm
    devices: [/dev/kfd, /dev/dri]
    # KFD_GROUP is the number of this machine's render group: stat -c %g /dev/kfd. The name would mean the image's own.
    # The default is an error that says so, and spares those who have no AMD GPU.
    group_add: [video, "${KFD_GROUP:-set-KFD_GROUP-to-the-number-of-the-render-group}"]
    volumes:
      - keys:/var/lib/tunefarm/keys:ro
      - spool-rocm:/var/lib/tunefarm/spool

  worker-cuda:
    <<: *worker
    profiles: [cuda]
    image: tunefarm-worker-cuda
    build: {context: .., dockerfile: docker/Dockerfile, target: worker-cuda}
    command: [worker, "--connect=tcp://coordinator:5555", --backend=cuda, --spool=spool, --probe-file=/tmp/alive]
    hostname: worker-cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
    volumes:
      - keys:/var/lib/tunefarm/keys:ro
      - spool-cuda:/var/lib/tunefarm/spool

networks:
  # Workers are not on it.
  store:
    internal: true

volumes:
  store:
  keys:
  spool-rocm:
  spool-cuda:
