apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
labels:
  - pairs:
      app.kubernetes.io/name: gpu-triage
    includeSelectors: true
images:
  # Name the registry that you pushed deploy/Dockerfile's image to.
  - name: gpu-triage
    newName: registry.example.com/gpu-triage
    newTag: 0.3.0
