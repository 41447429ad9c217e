package uistream

import (
	"encoding/json"

	"github.com/staple/staple/wire"
)

// providerMetadata carries a part's Replay to the client and back. It is the
// one place where the client keeps what it does not understand.
type providerMetadata struct {
	Staple struct {
		Replay *wire.Replay    `json:"replay,omitzero"`
		Data   json.RawMessage `json:"data,omitzero"`
	} `json:"staple"`
}

func metadataOf(p wire.Part) *providerMetadata {
	if p.Replay == nil {
		return nil
	}
	var m providerMetadata
	m.Staple.Replay, m.Staple.Data = p.Replay, p.Data
	return &m
}

// ReadMessages decodes a client's JSON array of UI messages. Signed reasoning
// that a Writer sent is restored, so that the model can be given it back.
func ReadMessages(data []byte) ([]wire.Message, error) {
	var messages []wire.Message
	var extras []struct {
		Parts []struct {
			Own  providerMetadata `json:"providerMetadata"`
			Call providerMetadata `json:"callProviderMetadata"`
		} `json:"parts"`
	}
	if wire.Unmarshal(data, &messages) != nil || wire.Unmarshal(data, &extras) != nil {
		return nil, wire.Invalid("messages must be an array of UI messages")
	}
	for i, m := range extras {
		for j, extra := range m.Parts {
			for _, kept := range []providerMetadata{extra.Own, extra.Call} {
				if p := &messages[i].Parts[j]; kept.Staple.Replay != nil {
					p.Replay, p.Data = kept.Staple.Replay, kept.Staple.Data
				}
			}
		}
	}
	return messages, nil
}
