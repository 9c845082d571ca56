package history_test

import (
	"encoding/base64"
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/internal/history"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func secret(value string) history.Event {
	return change("Secret", "s", history.Object{"data": map[string]any{"password": encoded(value)}})
}

var _ = Describe("A Secret's value", func() {
	const password = "correct horse battery"

	It("is known from the request that wrote it, before the Secret's own change", func() {
		request := history.Event{Request: &history.Request{Verb: "create", Resource: "secrets", Secrets: []string{password}}}
		text := textOf(store(keyed("k"), request, change("ConfigMap", "c", history.Object{"data": password})))
		Expect(text).To(And(ContainSubstring("[secret "), Not(ContainSubstring(password))))
	})

	stored := func(key string, events ...history.Event) (objects []history.Object) {
		GinkgoHelper()
		file := store(keyed(key), events...)
		Expect(textOf(file)).NotTo(Or(ContainSubstring(password), ContainSubstring(encoded(password))))
		events, err := read(file)
		Expect(err).NotTo(HaveOccurred())
		for _, e := range events {
			if e.Change != nil {
				objects = append(objects, e.Change.Object)
			}
		}
		return objects
	}

	It("is stored as a digest that shows a change, and that another run cannot match", func() {
		objects := stored("k", secret(password), secret("x"), secret(password))
		Expect(objects[0]["data"]).To(HaveKeyWithValue("password", MatchRegexp(`^\[secret [0-9a-f]{16}\]$`)))
		Expect(objects[1]["data"]).To(HaveKeyWithValue("password", HavePrefix("[secret ")))
		Expect(objects[0]).To(And(Not(Equal(objects[1])), Equal(objects[2])))
		Expect(stored("k", secret(password))[0]).To(Equal(objects[0]))
		Expect(stored("other", secret(password))[0]).NotTo(Equal(objects[0]))
	})

	It("is left as it is for the judge, and in the watch's own object", func() {
		e, judged := secret(password), ""
		w := history.NewWriter(io.Discard, keyed("k"))
		Expect(w.Write(e, func(e *history.Event) { judged = e.Change.Object["data"].(map[string]any)["password"].(string) })).To(Succeed())
		Expect(judged).To(Equal(encoded(password)))
		Expect(e).To(Equal(secret(password)))
	})

	It("is concealed each time that a text has it, across lines too", func() {
		secrets := history.NewSecrets([]byte("key"))
		secrets.Add("first line\nsecond line", "")
		Expect(secrets.Conceal("a first line\nsecond linefirst line\nsecond line, first line")).To(
			MatchRegexp(`^a (\[secret [0-9a-f]{16}\]){2}, first line$`))
	})

	It("is not stored in the copy that kubectl apply keeps", func() {
		e := secret("x")
		e.Change.Object.Unstructured().SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData":{"old":"` + password + `"}}`})
		Expect(stored("k", e)[0].Unstructured().GetAnnotations()).To(HaveEach(HavePrefix("[secret ")))
	})

	It("is not stored where the subject has copied it", func() {
		objects := stored("k", secret(password+"\n"),
			change("Pod", "p", history.Object{
				"metadata": map[string]any{"annotations": map[string]any{"copy": encoded(password)}},
				"spec":     map[string]any{"args": []any{"--verbose", "--url=db://me:" + password + "@db"}},
			}),
			history.Event{Request: &history.Request{FieldSelector: "metadata.name=" + password}},
			history.Event{Phase: "a", Unmet: map[string]string{"rule": "no such key: " + password}})
		Expect(objects[1]["spec"]).To(HaveKeyWithValue("args", HaveExactElements("--verbose", MatchRegexp(`^--url=db://me:\[secret \w+\]@db$`))))
	})

	It("does not hide the name of a planned object that it happens to equal", func() {
		objects := stored("k", secret("database-0"), change("Pod", "p", history.Object{"spec": "database-0"}))
		Expect(objects[1]).To(HaveKeyWithValue("spec", "database-0"))
		Expect(objects[0]["data"]).To(HaveEach(HavePrefix("[secret ")))
	})

	It("is known before any watch shows it, if a manifest or the harness gave it", func() {
		secrets := keyed("k")
		secrets.Add("the subject's token", "")
		secrets.AddGiven(history.Object{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"a": password}})
		text := textOf(store(secrets, change("ConfigMap", "c", history.Object{"data": []any{"the subject's token", password, "plain text"}})))
		Expect(text).To(MatchRegexp(`"data":\["\[secret \w+\]","\[secret \w+\]","plain text"\]`))
	})
})
