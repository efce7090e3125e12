# See docs/reference/deployment.md. Set each newName to where you pushed that image, and leave out the workers that you do not need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tunefarm
resources:
  - postgres.yaml
  - coordinator.yaml
  - worker-rocm.yaml
  - worker-cuda.yaml
images:
  - {name: tunefarm-coordinator, newName: registry.example.com/tunefarm-coordinator, newTag: 0.1.0}
  - {name: tunefarm-worker-rocm, newName: registry.example.com/tunefarm-worker-rocm, newTag: 0.1.0}
  - {name: tunefarm-worker-cuda, newName: registry.example.com/tunefarm-worker-cuda, newTag: 0.1.0}
patches:
  # Set the value to the number of your nodes' render group, which differs between installs: stat -c %g /dev/kfd
  - target: {name: worker-rocm}
    patch: |
      - {op: add, path: /spec/template/spec/securityContext/supplementalGroups/-, value: 110}
