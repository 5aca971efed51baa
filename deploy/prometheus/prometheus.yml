# For Compose. Each service's name resolves to all of its replicas.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: gateway
    dns_sd_configs:
      - { names: [gateway], type: A, port: 9464, refresh_interval: 10s }
  - job_name: featurizer
    dns_sd_configs:
      - { names: [featurizer], type: A, port: 9465, refresh_interval: 10s }
  - job_name: encoder
    dns_sd_configs:
      - { names: [encoder], type: A, port: 9466, refresh_interval: 10s }
