# The whole stack. Only the gateway, Prometheus and Grafana are published, and on loopback alone.
name: blankverse

x-locked-down: &locked-down
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *locked-down
  restart: unless-stopped

x-settings: &settings
  BLANKVERSE_REDIS_URL: redis://redis:6379/0
  BLANKVERSE_QDRANT_URL: http://qdrant:6333
  BLANKVERSE_ENCODER_HOST: encoder
  BLANKVERSE_METRICS_HOST: 0.0.0.0
  OPENBLAS_NUM_THREADS: "1"

x-checks: &checks
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 2m

x-image: &image
  context: .
  dockerfile: deploy/Dockerfile
  target: plain

services:
  gateway:
    <<: *server
    build: { <<: *image, args: { EXTRA: gateway } }
    command: [blankverse, gateway, --host, 0.0.0.0]
    environment:
      <<: *settings
      # Safe only while the port is published on loopback. A key, once set, is always required.
      BLANKVERSE_NO_API_KEY: "true"
      BLANKVERSE_API_KEY: ${BLANKVERSE_API_KEY:-}
      BLANKVERSE_ALLOWED_ORIGINS: ${BLANKVERSE_ALLOWED_ORIGINS:-}
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8765:8765"]
    networks: [front, back]
    volumes:
      - models:/var/lib/blankverse/models:ro
      - uploads:/var/lib/blankverse/uploads
    depends_on:
      publish: { condition: service_completed_successfully }
      featurizer: { condition: service_healthy }
    stop_grace_period: 20s
    healthcheck:
      <<: *checks
      test: [CMD, python, -m, blankverse_services.probe, gateway]

  featurizer:
    <<: *server
    # It takes the shipped model's tagger when the model in service has none.
    build: { <<: *image, target: with-model, args: { EXTRA: featurizer } }
    command: [blankverse, featurizer]
    environment: *settings
    networks: [back]
    volumes:
      - models:/var/lib/blankverse/models:ro
      - uploads:/var/lib/blankverse/uploads
    depends_on:
      redis: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -m, blankverse_services.probe, featurizer]

  encoder:
    <<: *server
    build: { <<: *image, target: encoder, args: { EXTRA: encoder } }
    command: [blankverse, encoder]
    environment:
      <<: *settings
      BLANKVERSE_ENCODER_HOST: 0.0.0.0
    networks: [back]
    volumes:
      - models:/var/lib/blankverse/models
    tmpfs: ["/tmp:exec,mode=1777"]
    healthcheck:
      <<: *checks
      test: [CMD, python, -m, blankverse_services.probe, encoder]

  # Puts the model into service and exits. For another one:
  #   docker compose run --rm publish blankverse publish /trained/mine
  publish:
    <<: *locked-down
    build: { <<: *image, target: with-model, args: { EXTRA: gateway } }
    command: [blankverse, publish]
    environment: *settings
    networks: [back]
    volumes:
      - models:/var/lib/blankverse/models
      - uploads:/var/lib/blankverse/uploads
      - trained:/trained:ro
    depends_on:
      encoder: { condition: service_healthy }
      qdrant: { condition: service_healthy }
      redis: { condition: service_healthy }

  redis:
    <<: *server
    image: redis:7.4.7-bookworm
    user: redis
    command: [redis-server, /etc/redis.conf, --protected-mode, "no"]
    networks: [back]
    volumes:
      - ./deploy/redis.conf:/etc/redis.conf:ro
      - redis:/data
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  qdrant:
    <<: *server
    image: qdrant/qdrant:v1.20.2-unprivileged
    user: "1000:1000"
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    networks: [back]
    volumes:
      - qdrant:/qdrant/storage
    healthcheck:
      <<: *checks
      # The image has no curl.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/6334"]

  prometheus:
    <<: *server
    image: prom/prometheus:v3.5.0
    user: nobody
    ports: ["127.0.0.1:9090:9090"]
    networks: [front, back]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *server
    image: grafana/grafana:12.1.0
    user: "472"
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/blankverse.json
    ports: ["127.0.0.1:3000:3000"]
    networks: [front]
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/blankverse.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/blankverse.json:ro
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

  # Prints the demo's three lists through the gateway, and exits.
  demo:
    <<: *locked-down
    build: { <<: *image, args: { EXTRA: client } }
    command: [python, /examples/demo.py, /tmp/demo, "gateway:50051"]
    environment:
      BLANKVERSE_API_KEY: ${BLANKVERSE_API_KEY:-}
    networks: [front]
    volumes:
      - ./examples:/examples:ro
    depends_on:
      gateway: { condition: service_healthy }

  # CATALOGUE=songs docker compose run --rm train
  train:
    <<: *locked-down
    profiles: [train]
    build: { <<: *image, target: with-model, args: { EXTRA: train } }
    command: [blankverse, train, /catalogue, --out, /trained/mine]
    network_mode: none
    volumes:
      # In the short form, a folder's name without `./` would be taken for a volume's.
      - { type: bind, source: "${CATALOGUE:-songs}", target: /catalogue, read_only: true }
      - trained:/trained

networks:
  front:
  back:
    internal: true

volumes:
  models:
  uploads:
  trained:
  redis:
  qdrant:
  prometheus:
