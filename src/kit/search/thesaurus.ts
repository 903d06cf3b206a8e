/**
 * What people say, and what APIs call it. The words before a colon lead to those after it. In an
 * entry without a colon, each word leads to the others. An underscore joins the two words of a phrase.
 * "t_need" fits "don't need". Add the words of your own field.
 */
import { termOf, wordsOf } from "./words.ts"

const BASIC_ACTIONS = `
create add new insert : create add new insert post
make build generate set_up spin_up start_a open_a register write compose save file_a submit schedule book put place log record report leave_a publish upload store issue_a launch provision : create add post
another enter draft plan prepare arrange organize raise_a cut_a take_a jot note_down need_a want_a offer hire onboard define : create add
get list retrieve fetch
show see view display read look look_up check browse tell_me inspect describe print download pull_up bring_up grab : get list retrieve read
details info information about : get retrieve info detail inspect describe
all every everyone everything : list all
search find query lookup
look_for look_up locate filter mention_of anything_about named containing : search find list
update edit modify patch change
set rename adjust fix correct alter configure mark assign reassign close reopen archive resolve move replace switch scale resize complete finish : update edit patch modify set
make_it make_this make_that make_the make_my should_be is_now tweak swap reword rewrite retitle typo wrong bump extend shorten push_back tick_off check_off hand_over : update edit
increase decrease raise lower reduce grow shrink bigger smaller larger upgrade downgrade expand give_more need_more : update resize set scale
delete remove destroy
erase drop discard trash clear wipe purge kick throw_out cancel revoke get_rid take_out take_off take_away take_down tear_down clean_up throw_away uninstall : delete remove
scrap ditch toss nuke dump retire withdraw retract forget anymore no_longer t_need by_mistake by_accident : delete remove cancel
clean_up clear wipe purge cleanup empty flush free_up : prune purge clear bulk
`

const ACTIONS = `
send post
tell say reply answer respond write text notify ping announce let_know broadcast blast : send post create message comment
email mail forward : send
rename retitle call_it : name title
private public secret visible hidden unlisted : visibility privacy
enable activate turn_on switch_on
disable deactivate turn_off switch_off
turn_on turn_off switch_on switch_off flip enable disable : toggle update
start begin run launch resume execute trigger kick_off fire
play put_on : start resume playback
listen : play
stop end halt terminate kill cancel abort pause
call_off void scrap back_out t_send : cancel void
on_hold hold freeze : pause suspend
continue unpause carry_on : resume
restart reboot bounce_the
reinstall rebuild redeploy reimage
copy duplicate clone replicate fork
move transfer
hand_over hand give take_over belong : assign transfer owner
undo revert restore rollback roll_back recover go_back get_back bring_back put_back
get_back bring_back recover undelete reopen oops t_mean : untrash restore unarchive
give grant assign invite share attach put : add grant assign
add : invite assign attach
attach connect link associate hook_up mount
detach disconnect unlink unmount
follow subscribe watch
unfollow unsubscribe unwatch stop_following stop_watching opt_out
stop_following stop_watching stop_getting stop_receiving stop_sharing : delete remove unsubscribe
get_notified notify_me alert_me warn_me keep_me whenever every_time : watch subscribe webhook hook alert notification
like favorite favourite star bookmark save
love heart thumbs_up thumbs_down upvote downvote dislike : like favorite vote reaction rate
for_later keep remember : save bookmark
pin sticky highlight feature
share repost reshare boost
upload attach import push
download export pull
csv excel spreadsheet dump : export import
bring_over bring_in pull_in import : import migrate
approve accept confirm sign_off let_in
reject decline deny refuse turn_down
verify validate check test
real valid legit genuine correct exist deliverable : validate verify check
try_out dry_run preview : test preview
ban block suspend blacklist blocklist
lock_out kick_out time_out : ban suspend disable block
unban unblock unsuspend lift let_back reinstate reactivate
whitelist allowlist
sign_in log_in login authenticate auth
sign_out log_out logout
sign_out log_out signed_in logged_in : session
sign_up enroll register join rsvp
leave quit exit get_out
buy purchase order checkout top_up
pay charge payment
refund money_back reimburse give_back pay_back return
count how_many total number
how_many how_often how_much how_busy how_well how_long : stats statistics usage metrics
suggest recommend recommendation similar related
anything_like something_like more_like like_this goes_with : similar related recommendation
instead alternative substitute replacement
surprise shuffle : random
sort reorder rearrange
the_top top_of first bottom : position reorder
jump seek fast_forward rewind
loop repeat
merge combine
reschedule postpone delay push_back push : update reschedule
power_off shut_down turn_off switch_off : shutdown stop power
power_on turn_on switch_on boot : start boot power
let allow permit authorize grant delegate
prevent stop_people nobody no_one protect forbid : protection restrict lock
forgot lost locked_out leaked compromised fresh : reset regenerate recovery rotate
mute silence snooze quiet disturb ignore
hide conceal
lock freeze
close shut done_with put_away : archive close
publish go_live put_live release make_public
unpublish take_down take_offline
flag report complain offensive harassment scam spam abuse
convert translate transform render turn_into
calculate compute estimate quote work_out
compare diff difference
ask request
contact : create send
sell : create order sale
track trace monitor where_is
sync refresh
retry rerun resend again
limit restrict cap : update limit
choose pick : available options
trim crop cut : edit
pass_on pass_along : forward
hand_in turn_in : submit submission
keep_an keep_track : watch follow subscribe wishlist
take_off take_out take_away : unassign
install set_up setup
acknowledge dismiss seen mark_read
detect recognize identify classify analyze scan
extract parse scrape
forecast predict projection
renew extend prolong
expire run_out : expiration expiry
redirect forward route
email_me text_me ping_me : alert notification
always from_now : rule filter default automation
`

const PEOPLE = `
user member person people account
someone somebody everyone anyone who whose teammate colleague coworker employee staff guy friend : user member people
employee staff worker hire team_member
i me my mine myself logged_in signed_in : my me current self authenticated
who_am : current self authenticated me
account : profile
profile bio status my_email my_name : profile
customer client contact buyer shopper
subscriber recipient reader : member contact recipient
audience mailing_list newsletter : list campaign
vendor supplier seller merchant partner
lead prospect deal opportunity
candidate applicant application
student pupil learner
teacher instructor tutor
attend attendee participant guest
missed absent no_show never_turned t_show : absentee noshow absence
organization org company workspace team tenant business
group team
group : chat channel
department division unit team
company : account
lead prospect contact : person people
username handle nickname
group audience cohort : segment
admin administrator moderator owner manager editor promote demote : role permission admin
permission access role right privilege scope
access share invite can_see : collaborator collaboration acl permission member
public : shared
follower fan subscriber
assistant secretary : delegate
`

const WORK = `
channel conversation room chat
conversation thread discussion topic
message email mail
text texts : sms message
inbox unread mention : notification message inbound
dm direct_message private_message private_chat privately
comment note reply remark
said saying wrote write think discussion feedback : comment message history
post status tweet article
feed timeline stream
emoji react : reaction emoji
task todo to_do ticket issue card
bug problem incident error : issue ticket error
support helpdesk : ticket
subtask step child
block blocker depend dependency waiting_on
project board repository repo
column list_column stage lane : section column list
label tag category hashtag
category section collection genre
folder directory
folder album : label collection
goal objective okr
deadline due due_date overdue
sprint iteration milestone cycle
done finished tick_off check_off : complete update
hours spent timesheet clock_in clock_out : time worklog shift
event meeting appointment
booking reservation appointment visit book reserve
calendar agenda schedule : event appointment
free busy available availability opening slot
vacation ooo holiday time_off day_off pto leave
office away : vacation
online away : presence
repeating recurring occurrence instance every_week every_month
remind : reminder
file document attachment asset
pdf doc spreadsheet contract slides readme screenshot : file document attachment
pdf print : download
picture photo image avatar icon cover logo thumbnail pic screenshot
picture photo video audio : media
movie film video clip recording footage
subtitle caption transcript text_track
livestream live_stream broadcast go_live : live stream
song track
music tune : track playback
band singer musician : artist
podcast series tv : show episode
actor cast starring : people credit
louder quieter turn_up turn_down : volume
speaker phone computer laptop : device
article post page story
text content body
paragraph heading : block content
table spreadsheet : database data_source sheet
row record entry
field property attribute column
template blueprint
signature sign
vote poll
survey poll form questionnaire
form_entry submission response answer filled
review rating feedback stars score
badge award achievement
course class lesson
homework assignment coursework
grade mark score
bin : trash
car truck van : vehicle
trip journey route directions
coordinates latitude : geocode position location
chart graph plot dashboard
ad advert advertisement campaign
game match
zip tarball : archive
`

const TRADE = `
invoice bill
receipt : invoice payment
owe unpaid outstanding overdue spend : balance billing invoice
credit_card card visa : payment card
transaction payment transfer
spend spent bought paid charge expense : transaction expense purchase
deposit payout settlement get_paid
money funds balance credit
left remaining : balance remaining quota
profit revenue income earnings make_money
sold sell sales : order sale payment
price cost rate fee pricing
how_much worth expensive cheap cheapest quote : price cost rate estimate
salary wage pay compensation payroll payslip
tax vat gst
currency exchange_rate dollar euro
chargeback dispute
suspicious scam : fraud risk
bank : institution account
brand manufacturer make_of
quote estimate proposal
contract agreement
product item article goods
product menu sell : catalog product
size color colour : variant option
stock inventory in_stock restock sold_out
plan subscription membership tier
discount coupon promotion voucher promo sale
reward points loyalty
cart basket
shop store
shipment delivery shipping ship fulfillment
package parcel : shipment package
courier carrier
arrive delivered reach : delivery tracking status
barcode upc ean sku
`

const SYSTEMS = `
server : guild instance host node machine vm droplet
vm machine virtual_machine box : instance server droplet
ram memory cpu cores : size type resize
disk volume storage drive
space capacity quota : usage size
bandwidth traffic : transfer bandwidth network
backup snapshot back_up
snapshot container : image
database db
postgres mysql mongodb redis sql : database
table : database collection
kubernetes k8s
deploy deployment
job run pipeline workflow build
ci checks : status build
pr pull_request merge_request
version release revision
environment env
production staging prod sandbox : environment
variable var
script code snippet
website site web_site blog
domain dns
subdomain point : domain record
https ssl tls certificate cert
port : firewall rule
static fixed : reserved floating
link url permalink
webhook hook callback
app application
plugin extension addon integration
password secret credential
key token
api_key : token key
2fa two_factor mfa tfa totp
settings config configuration preferences options
rule filter policy
automatically : auto automation rule
notification alert alarm warn notify
log history activity audit
who_changed who_did who_deleted who_edited who_turned happened changes : audit log history activity
output : log
fail crash broke : log error
stats statistics metrics usage analytics insights report
views clicks visitors performance traffic : stats statistics analytics metrics report
status state health
alive reachable is_up is_down working outage : ping health status uptime
`

const QUALITIES = `
latest newest recent last lately
came_out : new release latest
previous last back
older earlier past : past previous history version
upcoming future coming_up : scheduled list upcoming
later unsent unfinished : draft schedule
waiting pending queue
popular top best biggest most hits trending hot
many multiple several bulk batch at_once
inactive unused stale : prune
duplicate doubles twice
kind type category
overview summary breakdown
urgent important : priority
how_far : progress distance
top leaderboard rank
region location data_center zone
address location place
where city branch near nearby : location
country : market country geo
language locale
phone sms call
ring dial : call voice
`

const keyOf = (phrase: string): string => wordsOf(phrase).map(termOf).join(" ")

const read = (): ReadonlyMap<string, ReadonlySet<string>> => {
  const related = new Map<string, Set<string>>()
  for (const entry of [BASIC_ACTIONS, ACTIONS, PEOPLE, WORK, TRADE, SYSTEMS, QUALITIES]
    .join("")
    .split("\n")
    .filter(Boolean)) {
    const [from = [], to = from] = entry.split(" : ").map((side) => side.split(" "))
    for (const key of from.map(keyOf))
      related.set(key, new Set([...(related.get(key) ?? []), ...to]))
  }
  return related
}

let related: ReturnType<typeof read> | undefined

/** The words and phrases that a tool may use for this one. */
export const synonymsOf = (phrase: string): ReadonlyArray<string> => [
  ...((related ??= read()).get(keyOf(phrase)) ?? [])
]
