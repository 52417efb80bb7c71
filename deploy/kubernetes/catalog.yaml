# The one server with a checkout. No Service leads to it: scripts/reingest-cluster.sh pulls in this
# pod and asks this pod to ingest. It also fills an empty catalog when it starts.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: catalog
spec:
  replicas: 1
  serviceName: catalog
  selector:
    matchLabels: {app: catalog}
  template:
    metadata:
      labels: {app: catalog}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: clone
          image: tcab
          command: [clone-catalog]
          envFrom:
            - configMapRef: {name: settings}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: catalog, mountPath: /catalog}
            - {name: git, mountPath: /data/.config/git, readOnly: true}
      containers:
        - name: server
          image: tcab
          args: [serve]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: stores}
            - secretRef: {name: server}
          ports:
            - {name: api, containerPort: 8787}
          # It listens only once it has migrated the database, which may take a while.
          startupProbe:
            httpGet: {path: /healthz, port: api}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: api}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: catalog, mountPath: /catalog}
            - {name: data, mountPath: /data}
            - {name: git, mountPath: /data/.config/git, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        # For a private repository: its key `config` is a git configuration with the credential.
        - {name: git, secret: {secretName: catalog-git, optional: true}}
  volumeClaimTemplates:
    - metadata:
        name: catalog
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
