// Takes a chat through /api/chat with the AI SDK's own client. chat_test.go
// scripts the model, and says what each of the words used here makes it do.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { AbstractChat, DefaultChatTransport, isToolUIPart, validateUIMessages } from 'ai';

const [base, token, screenshot] = process.argv.slice(2);

class Chat extends AbstractChat {}

function openChat(id, messages = []) {
  const state = {
    status: 'ready',
    messages,
    snapshot: structuredClone,
    pushMessage(message) { this.messages = [...this.messages, message]; },
    popMessage() { this.messages = this.messages.slice(0, -1); },
    replaceMessage(i, message) { this.messages = this.messages.with(i, structuredClone(message)); },
  };
  const transport = new DefaultChatTransport({ api: `${base}/api/chat`, headers: { authorization: `Bearer ${token}` }, body: { theApps: 'own key' } });
  return new Chat({ id, state, transport });
}

const words = (message) => (message?.parts ?? []).filter((part) => part.type === 'text').map((part) => part.text).join('');
const call = (chat) => chat.lastMessage.parts.find(isToolUIPart);

async function expectReply(chat, count, text) {
  assert.ifError(chat.error);
  assert.equal(chat.messages.length, count);
  assert.equal(words(chat.lastMessage), text);
  await validateUIMessages({ messages: JSON.parse(JSON.stringify(chat.messages)) });
}

const chat = openChat('story');
const url = `data:image/png;base64,${readFileSync(screenshot, 'base64')}`;
await chat.sendMessage({ files: [{ type: 'file', mediaType: 'image/png', filename: 'shot.png', url }] });
await expectReply(chat, 2, 'I see 1 file.');
assert.equal(chat.lastMessage.parts.find((part) => part.type === 'reasoning').text, 'Counting.');

const firstReply = chat.lastMessage.id;
await chat.regenerate();
await expectReply(chat, 2, 'I see 1 file.');
assert.notEqual(chat.lastMessage.id, firstReply);

await chat.sendMessage({ text: 'a typo' });
await chat.sendMessage({ text: 'mended', messageId: chat.messages[2].id });
await expectReply(chat, 4, 'I see 1 file.');

for (const [approved, state, count] of [[false, 'output-denied', 6], [true, 'output-available', 8]]) {
  await chat.sendMessage({ text: `write ${approved}` });
  assert.equal(call(chat).state, 'approval-requested');
  call(chat).input.content = 'what the client claims';
  await chat.addToolApprovalResponse({ id: call(chat).approval.id, approved });
  await chat.sendMessage();
  await expectReply(chat, count, 'Done.');
  assert.equal(call(chat).state, state);
}

const leaving = openChat('outlives');
const left = leaving.sendMessage({ text: 'slowly' });
while (words(leaving.messages[1]) !== 'First half. ') await new Promise((resolve) => setTimeout(resolve, 5));
await leaving.stop();
await left;
const returning = openChat('outlives', leaving.messages.slice(0, 1));
const resumed = returning.resumeStream();
while (words(returning.messages[1]) === '') await new Promise((resolve) => setTimeout(resolve, 5));
await openChat('signal').sendMessage({ text: 'release' });
await resumed;
await expectReply(returning, 2, 'First half. Second half.');
assert.equal(returning.lastMessage.id, leaving.lastMessage.id);
