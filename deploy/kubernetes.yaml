# This manifest has not been run. It needs:
# - the image, built from deploy/Containerfile and pushed to a registry of yours;
# - deploy/seccomp.json on each node, as profiles/sandboxx.json in the kubelet's seccomp folder;
# - nodes that allow unprivileged user namespaces;
# - kubectl create secret generic sandboxx --from-literal=token=$(openssl rand -hex 32)
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sandboxx
spec:
  selector:
    matchLabels: {app: sandboxx}
  template:
    metadata:
      labels: {app: sandboxx}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 150
      containers:
        - name: sandboxx
          image: sandboxx-server
          ports:
            - {name: http, containerPort: 9998}
          env:
            - {name: SANDBOXX_JOBS, value: "2"}
            - name: SANDBOXX_TOKEN
              valueFrom:
                secretKeyRef: {name: sandboxx, key: token}
          resources:
            requests: {cpu: "2", memory: 3Gi}
            limits: {memory: 3Gi}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: Localhost, localhostProfile: profiles/sandboxx.json}
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: spool, mountPath: /spool}
      volumes:
        - name: spool
          emptyDir: {sizeLimit: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: sandboxx
spec:
  selector: {app: sandboxx}
  ports:
    - {port: 9998, targetPort: http}
