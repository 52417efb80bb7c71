apiVersion: v1
kind: Namespace
metadata:
  name: tcab
  labels: {pod-security.kubernetes.io/enforce: restricted}
