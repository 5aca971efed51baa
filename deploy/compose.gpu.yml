# docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --build
x-gpu: &gpu
  build: { args: { TORCH_INDEX: "" } }
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: all, capabilities: [gpu] }

services:
  encoder: *gpu
  train: *gpu
