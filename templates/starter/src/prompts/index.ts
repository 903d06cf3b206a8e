// Every export is a prompt that the server serves.
export { planMeeting } from "./plan-meeting.ts"
