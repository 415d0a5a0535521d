<!-- Goes in the dialplan of your incoming calls, such as dialplan/public/. 100 is the hotline, and
     user/1000 and user/1001 are your own agent and fallback.
     The dialogue says: transfer: sip:agents@FREESWITCH_ADDRESS -->
<include>
  <extension name="to-ivr">
    <condition field="destination_number" expression="^100$">
      <action application="set" data="hangup_after_bridge=true"/>
      <action application="set" data="continue_on_fail=true"/>
      <!-- The hotline believes this PBX, so a caller's own X- headers must stay here. -->
      <action application="set" data="sip_copy_custom_headers=false"/>
      <action application="bridge" data="{absolute_codec_string=^^:PCMU:PCMA,originate_timeout=5,sip_h_X-Call-Id=${uuid}}sofia/gateway/ivr/100"/>
      <!-- Reached only if the hotline did not answer. The agent gets no User-to-User. -->
      <action application="bridge" data="user/1000@$${domain}|user/1001@$${domain}"/>
    </condition>
  </extension>

  <extension name="from-ivr">
    <condition field="destination_number" expression="^agents$"/>
    <!-- FreeSWITCH does not turn the headers inside a Refer-To URI into headers of the new call. -->
    <condition field="${sip_refer_to}" expression="User-to-User=([0-9a-f]+)">
      <action application="set" data="hangup_after_bridge=true"/>
      <action application="set" data="ringback=$${us-ring}"/>
      <action application="set" data="transfer_ringback=$${us-ring}"/>
      <!-- FreeSWITCH has told the hotline that the transfer is done, so a busy agent is handled
           here: both phones are tried in turn, ten times. -->
      <action application="bridge" data="{sip_h_User-to-User=$1;encoding=hex,originate_timeout=25,originate_retries=10,originate_retry_sleep_ms=3000}user/1000@$${domain}|user/1001@$${domain}"/>
    </condition>
  </extension>
</include>
