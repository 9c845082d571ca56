# Each Widget has a ConfigMap that shows its size and the colour of its theme.
format: 1
crds: [crds.yaml]
namespaces: ["${params.home}"]
timeout: ${params.timeout}
params:
  home: default
  widgets: 3
  rate: 12.5
  timeout: 1m
objects:
  theme:
    template:
      apiVersion: v1
      kind: Secret
      metadata:
        annotations: {colour: "colour-${revision}"}
  widget:
    template:
      apiVersion: example.test/v1
      kind: Widget
      spec: {size: "${revision + 1}", theme: theme-0}
    mutations:
      annotate:
        effect: false
        patch: {metadata: {annotations: {note: "note-${revision}"}}}
      repeat:
        patch: [{op: replace, path: /spec/theme, value: theme-0}]
      deface:
        child: page
        patch: {data: {size: "not ${child.data.size}"}}
      claim:
        pick: {apiVersion: v1, kind: ConfigMap, labels: {spare: "${self.metadata.namespace}"}, where: child.data.ready == 'yes'}
        patch: {metadata: {labels: {spare: null, claimedBy: "${self.metadata.uid}"}}}
    refs:
      theme: self.spec.theme
    children:
      page:
        apiVersion: v1
        kind: ConfigMap
        selector: widget
        labels: {name: widget, namespace: widgetNamespace, uid: widgetUid}
        rules:
          it shows the size: child.data.size == string(self.spec.size)
          it shows the colour: refs.theme == null || child.data.colour == refs.theme.metadata.annotations.colour
phases:
  - name: populate
    steps:
      - create: theme
      - create: widget
        count: ${params.widgets}
        rate: ${params.rate}
  - name: churn
    steps:
      - together:
          - [{churn: widget, count: 8, rate: 4, arrivals: poisson, mix: {update: 3, annotate: 1}}]
          - [{wait: 1s}, {api: {conflicts: 0.1}}]
      - settle: true
      - subject: restart
      - delete: widget
