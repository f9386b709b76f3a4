package alerts

import (
	"encoding/json"
	"testing"
)

func TestWebhook_GoogleChatGetsOnlyTheText(t *testing.T) {
	t.Parallel()
	hook, err := newWebhook("https://chat.googleapis.com/v1/spaces/A/messages?key=k") // nothing is sent
	if err != nil {
		t.Fatal(err)
	}
	body, _ := json.Marshal(hook.bodyOf(alert{Event: "jobs.dead", Text: "3 jobs died.", Count: 3}))
	if want := `{"text":"3 jobs died."}`; string(body) != want {
		t.Errorf("got %s, want %s", body, want)
	}
}
