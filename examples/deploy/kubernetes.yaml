# Two replicas, on a RabbitMQ and a PostgreSQL that exist already. They need the
# Secret "weir", which docs/deployment.md describes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: weir }
  template:
    metadata:
      labels: { app: weir }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8420"
    spec:
      terminationGracePeriodSeconds: 45 # more than the sleep and --grace together
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: weir }
      containers:
        - name: weir
          image: registry.example/meter-reads:1.0.0 # built from site/Dockerfile
          args: [run, --log-format, json]
          env:
            - { name: WEIR_BROKER_FILE, value: /run/secrets/weir/broker_url }
            - { name: WEIR_STORE_FILE, value: /run/secrets/weir/store_url }
            - { name: WEIR_CONSOLE_TOKENS_FILE, value: /run/secrets/weir/console_tokens }
            - { name: WEIR_VAR_head_end_token_FILE, value: /run/secrets/weir/head_end_token }
          ports:
            - { name: http, containerPort: 8420 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150 # an upgrade migrates the store first
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          # Not /readyz: one flow's outage would take the console and every receive
          # flow out of the Service, in all replicas at once.
          readinessProbe:
            httpGet: { path: "/readyz?flows=ignore", port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: { seconds: 5 } # until the Service has stopped sending requests
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /run/secrets/weir, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: secrets
          secret: { secretName: weir, defaultMode: 0440 }
        - name: data # only the unfinished files of jobs; never embedded queues
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: { app: weir }
  ports:
    - { name: http, port: 8420, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: weir }
