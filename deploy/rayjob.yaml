# A study as a KubeRay job, on workers that start when it needs them. It has never been applied to a cluster.
# Fill in the image, built from the Dockerfile here, and a volume claim that holds your table. Then:
#   kubectl apply --filename deploy/rayjob.yaml
# Delete the job and apply it again, and the study goes on from its folder.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: protostudy
spec:
  # --workers is the demand that the autoscaler sees. --out must lie on the volume.
  entrypoint: >-
    python -m study.run --address auto --workers 64 --trials 500
    --data /studies/patients.csv --target diagnosis --out /studies/patients
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: true
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # it drives and stores, and trains nothing
      template:
        spec:
          securityContext:
            fsGroup: 1000
          containers:
            - name: head
              image: &image IMAGE  # fill in
              resources:
                limits: {cpu: "2", memory: 8Gi}
              volumeMounts:
                - {name: studies, mountPath: /studies}
          volumes:
            - name: studies
              persistentVolumeClaim:
                claimName: CLAIM  # fill in
    workerGroupSpecs:
      - groupName: workers
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: *image
                resources:
                  # For GPUs add `nvidia.com/gpu: 1` here, and `--set device=cuda` to the entrypoint.
                  limits: {cpu: "8", memory: 16Gi}
