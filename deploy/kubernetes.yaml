# A Dask cluster for Markerlab. Push the image of deploy/Dockerfile, name it below, and see docs/deployment.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: markerlab-dask}
data:
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /run/tls/ca.pem
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /run/tls/scheduler.pem
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /run/tls/worker.pem
---
apiVersion: v1
kind: Service
metadata: {name: markerlab-scheduler}
spec:
  selector: {app: markerlab-scheduler}
  ports: [{port: 8786}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: markerlab-scheduler}
spec:
  selector: {matchLabels: {app: markerlab-scheduler}}
  template:
    metadata: {labels: {app: markerlab-scheduler}}
    spec:
      securityContext: {runAsNonRoot: true}
      volumes: [{name: tls, secret: {secretName: markerlab-tls}}]
      containers:
        - name: scheduler
          image: markerlab:local
          args: [dask, scheduler, --protocol=tls, --port=8786, --no-dashboard, "--dashboard-address=127.0.0.1:8787"]
          envFrom: [{configMapRef: {name: markerlab-dask}}]
          volumeMounts: [{name: tls, mountPath: /run/tls, readOnly: true}]
          readinessProbe: {tcpSocket: {port: 8786}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: markerlab-worker}
spec:
  replicas: 8
  selector: {matchLabels: {app: markerlab-worker}}
  template:
    metadata: {labels: {app: markerlab-worker}}
    spec:
      securityContext: {runAsNonRoot: true}
      volumes: [{name: tls, secret: {secretName: markerlab-tls}}]
      containers:
        - name: worker
          image: markerlab:local
          args: [dask, worker, "tls://markerlab-scheduler:8786", --nthreads=1, --no-dashboard, "--dashboard-address=127.0.0.1:8788"]
          envFrom: [{configMapRef: {name: markerlab-dask}}]
          volumeMounts: [{name: tls, mountPath: /run/tls, readOnly: true}]
          resources: {requests: {cpu: 1, memory: 2Gi}, limits: {memory: 4Gi}}
