# PostgreSQL, Redis and both buckets are yours to provide. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tcab
resources: [namespace.yaml, api.yaml, catalog.yaml, worker.yaml, ingress.yaml]

images:
  - {name: tcab, newName: images.example.com/tcab, newTag: "0.1.0"}

configMapGenerator:
  - {name: settings, envs: [settings.env]}

secretGenerator:
  - {name: stores, envs: [secrets/stores.env]}
  - {name: server, envs: [secrets/server.env]}
  - {name: worker, envs: [secrets/worker.env]}
