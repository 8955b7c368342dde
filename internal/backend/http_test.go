package backend

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// Made up, in the shapes that Ollama and vLLM document.
const (
	ollamaReply = `{"models":[{"name":"qwen3:8b","model":"qwen3:8b","size":5225388164,"details":{"format":"gguf"}},{"name":"gemma3:latest"}]}`
	openAIReply = `{"object":"list","data":[{"id":"Qwen/Qwen3-8B","object":"model","created":1750000000,"owned_by":"vllm","parent":null}]}`
)

func listen(t *testing.T, handler http.HandlerFunc) (*httptest.Server, int) {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s, s.Listener.Addr().(*net.TCPAddr).Port
}

func once(t *testing.T, check HTTPCheck, handler http.HandlerFunc) result {
	_, check.Port = listen(t, handler)
	return server{HTTPCheck: check.complete(), host: loopback}.run(t.Context())
}

func at(uri, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != uri {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, body)
	}
}

func TestReplies(t *testing.T) {
	ollama, openAI := at("/api/tags", ollamaReply), at("/v1/models", openAIReply)
	pulled, served := []string{"qwen3:8b", "gemma3:latest"}, []string{"Qwen/Qwen3-8B"}
	noList := result{health: down, fault: `the reply is not JSON with a "data" list`}
	vllm := HTTPCheck{Preset: PresetVLLM}
	for name, c := range map[string]struct {
		check    HTTPCheck
		handler  http.HandlerFunc
		expected result
	}{
		"status":       {HTTPCheck{Path: "/health?full=1"}, at("/health?full=1", "ok"), result{health: sound}},
		"wrong status": {HTTPCheck{}, ollama, result{health: down, fault: "HTTP status 404"}},
		"ollama":       {HTTPCheck{Preset: PresetOllama}, ollama, result{health: sound, models: pulled}},
		"latest tag":   {HTTPCheck{Preset: PresetOllama, Model: "Gemma3"}, ollama, result{health: sound, models: pulled}},
		"another tag": {HTTPCheck{Preset: PresetOllama, Model: "qwen3"}, ollama,
			result{health: impaired, fault: "model qwen3 is not listed", models: pulled}},
		"vllm":           {HTTPCheck{Preset: PresetVLLM, Model: "Qwen/Qwen3-8B"}, openAI, result{health: sound, models: served}},
		"lmstudio":       {HTTPCheck{Preset: PresetLMStudio}, openAI, result{health: sound, models: served}},
		"no models":      {HTTPCheck{Preset: PresetOpenAI}, at("/v1/models", `{"data":null}`), result{health: sound}},
		"error with 200": {vllm, at("/v1/models", `{"error":"no such endpoint"}`), noList},
		"a web page":     {vllm, at("/v1/models", "<html>"), noList},
		"cut short":      {vllm, at("/v1/models", openAIReply[:40]), noList},
		"nameless":       {vllm, at("/v1/models", `{"data":[{}]}`), result{health: down, fault: "the reply lists a model with no name"}},
		"too large": {vllm, at("/v1/models", openAIReply+strings.Repeat(" ", largestReply)),
			result{health: down, fault: "the reply is larger than 1 MiB"}},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(once(t, c.check, c.handler)).To(Equal(c.expected)) })
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	healthy, _ := listen(t, at("/", "ok"))
	got := once(t, HTTPCheck{}, http.RedirectHandler(healthy.URL, http.StatusFound).ServeHTTP)
	NewWithT(t).Expect(got).To(Equal(result{health: down, fault: "HTTP status 302"}))
}

func TestAPIKeyFile(t *testing.T) {
	g := NewWithT(t)
	check := HTTPCheck{APIKeyFile: filepath.Join(t.TempDir(), "key")}
	guarded := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
	g.Expect(once(t, check, guarded).fault).To(HavePrefix("apiKeyFile: open " + check.APIKeyFile))
	notAKey := "apiKeyFile: " + check.APIKeyFile + " must hold one line of ASCII text"
	for text, fault := range map[string]string{
		"s3cret": "", "s3cret\n": "", "\ufeffs3cret\r\n": "",
		"other": "HTTP status 401", "\n": notAKey, "s3cret\nmore": notAKey,
	} {
		g.Expect(os.WriteFile(check.APIKeyFile, []byte(text), 0o600)).To(Succeed())
		g.Expect(once(t, check, guarded).fault).To(Equal(fault), "%q", text)
	}
}

func TestServerHangsRecoversAndStops(t *testing.T) {
	var hung atomic.Bool
	s, port := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if hung.Load() {
			w.(http.Flusher).Flush() // a good status, and then no body
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, ollamaReply)
	})
	config := Defaults()
	config.HTTP, config.Timeout = []HTTPCheck{{Preset: PresetOllama, Port: port}}, Duration(500*time.Millisecond)
	g, published := start(t, config)
	ready := Receive(Equal(membership.Backend{State: membership.BackendReady, Models: []string{"gemma3:latest", "qwen3:8b"}}))
	g.Eventually(published).Should(ready)
	hung.Store(true)
	g.Eventually(published).Should(Receive(Equal(membership.Backend{
		State: membership.BackendOffline, Message: fmt.Sprintf("ollama on port %d: no answer in 500ms", port),
	})))
	hung.Store(false)
	g.Eventually(published).Should(ready)
	s.Close()
	g.Eventually(published).Should(Receive(HaveField("Message", ContainSubstring("refused"))))
}

func TestWhatIsPublishedIsBounded(t *testing.T) {
	reply := `{"data":[{"id":"\u001b[2J"}`
	for i := range 999 {
		reply += fmt.Sprintf(`,{"id":"model-%d"}`, i)
	}
	_, port := listen(t, at("/v1/models", reply+"]}"))
	config := Defaults()
	config.HTTP = []HTTPCheck{{Preset: PresetOpenAI, Port: port}}
	g, published := start(t, config)
	var got membership.Backend
	g.Eventually(published).Should(Receive(&got, HaveField("State", membership.BackendReady)))
	g.Expect(got.Models[0]).To(Equal("?[2J"))
	g.Expect(got.MoreModels).To(And(BeNumerically(">", 900), BeEquivalentTo(1000-len(got.Models))))
}
