apiVersion: 1
providers:
  - name: Blankverse
    type: file
    options:
      path: /etc/grafana/dashboards
