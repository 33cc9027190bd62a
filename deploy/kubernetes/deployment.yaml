apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-triage
spec:
  replicas: 2
  template:
    spec:
      # Kubernetes would add GPU_TRIAGE_PORT and the like, which are refused as misspelt settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45 # 5 s to leave the Service, and 20 s for jobs to drain
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: bot
          image: gpu-triage
          envFrom:
            - secretRef:
                name: gpu-triage
          env:
            # Named, so that a pod does not start without it: each would keep its own SQLite file and reply twice.
            - name: GPU_TRIAGE_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: gpu-triage
                  key: GPU_TRIAGE_DATABASE_URL
            - name: OMP_NUM_THREADS # the model would count the node's cores
              value: "2"
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 450 # the first start after an upgrade reads the stored threads again
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
