# The controller must pass Host and WebSockets on, stream uploads of 2 GiB, and log no query string.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: tcab
spec:
  # One that `kubectl get ingressclass` lists. Raise Traefik's readTimeout, which ends long uploads.
  ingressClassName: traefik
  tls:
    - secretName: tls
      hosts: [cabinet.example.com, files.example.net, "*.builds.example.net"]
  rules:
    - host: cabinet.example.com
      http:
        paths:
          # An Ingress cannot refuse a path, so this one goes to the port that answers it with 404.
          - path: /metrics
            pathType: Prefix
            backend: {service: {name: api, port: {name: artifacts}}}
          - {path: /, pathType: Prefix, backend: {service: {name: api, port: {name: api}}}}
    - host: files.example.net
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: api, port: {name: artifacts}}}}
    - host: "*.builds.example.net"
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: api, port: {name: artifacts}}}}
