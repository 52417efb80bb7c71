apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      # After SIGTERM a worker has 20 seconds to finish, and then hands its work back.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: tcab
          args: [worker]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: stores}
            - secretRef: {name: worker}
          # Holds up a rollout whose credentials are wrong. There is no liveness probe, since the
          # jobs of a worker that hangs are taken over when their leases lapse.
          readinessProbe:
            exec: {command: [tcab, doctor, --role, worker]}
            periodSeconds: 120
            timeoutSeconds: 90
          resources:
            requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 20Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
