<?xml version="1.0" encoding="UTF-8"?>
<!-- Files with several kinds of line, and lines as they are. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:util="http://www.springframework.org/schema/util"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:c="http://www.springframework.org/schema/c"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd
      http://www.springframework.org/schema/util https://www.springframework.org/schema/util/spring-util.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="mixedLines">
    <batch:step id="tokenize" next="map">
      <batch:tasklet>
        <batch:chunk reader="fieldSets" writer="fieldFile" commit-interval="4"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="map">
      <batch:tasklet>
        <batch:chunk reader="channels" writer="insertOrders" commit-interval="2"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="appendRemarks">
    <batch:step id="append">
      <batch:tasklet>
        <batch:chunk commit-interval="2">
          <batch:reader>
            <bean class="org.springframework.batch.item.file.FlatFileItemReader" p:resource="file:in/remarks.txt" p:comments="//">
              <property name="lineMapper">
                <bean class="org.springframework.batch.item.file.mapping.PassThroughLineMapper"/>
              </property>
            </bean>
          </batch:reader>
          <batch:processor>
            <bean class="org.springframework.batch.item.support.PassThroughItemProcessor"/>
          </batch:processor>
          <batch:writer>
            <bean class="org.springframework.batch.item.file.FlatFileItemWriter" p:resource="file:out/remarks.txt" p:appendAllowed="true">
              <property name="lineAggregator">
                <bean class="org.springframework.batch.item.file.transform.PassThroughLineAggregator"/>
              </property>
            </bean>
          </batch:writer>
        </batch:chunk>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <util:map id="tokenizers">
    <entry key="H|*">
      <bean class="org.springframework.batch.item.file.transform.DelimitedLineTokenizer" c:delimiter="|"/>
    </entry>
    <entry key="D*">
      <bean class="org.springframework.batch.item.file.transform.FixedLengthTokenizer" p:columns="2-5,6-10,11-13"/>
    </entry>
    <entry key="*">
      <bean class="org.springframework.batch.item.file.transform.RegexLineTokenizer" p:regex="(\w) (\d+) (.*)"/>
    </entry>
  </util:map>

  <bean id="fieldSets" class="org.springframework.batch.item.file.FlatFileItemReader" p:resource="file:in/mixed.txt">
    <property name="lineMapper">
      <bean class="org.springframework.batch.item.file.mapping.DefaultLineMapper">
        <property name="lineTokenizer">
          <bean class="org.springframework.batch.item.file.transform.PatternMatchingCompositeLineTokenizer"
              p:tokenizers-ref="tokenizers"/>
        </property>
        <property name="fieldSetMapper">
          <bean class="org.springframework.batch.item.file.mapping.PassThroughFieldSetMapper"/>
        </property>
      </bean>
    </property>
  </bean>

  <bean id="fieldFile" class="org.springframework.batch.item.file.FlatFileItemWriter" p:resource="file:out/fields.csv">
    <property name="lineAggregator">
      <bean class="org.springframework.batch.item.file.transform.DelimitedLineAggregator">
        <property name="fieldExtractor">
          <bean class="org.springframework.batch.item.file.transform.PassThroughFieldExtractor"/>
        </property>
      </bean>
    </property>
  </bean>

  <bean id="channels" class="org.springframework.batch.item.file.FlatFileItemReader" p:resource="file:in/mixed-orders.txt">
    <property name="lineMapper">
      <bean class="org.springframework.batch.item.file.mapping.PatternMatchingCompositeLineMapper">
        <property name="tokenizers">
          <map>
            <entry key="WEB*">
              <bean class="org.springframework.batch.item.file.transform.DelimitedLineTokenizer"
                  p:delimiter=";" p:includedFields="1,2,3,4" p:names="customer,id,quantity,price"/>
            </entry>
            <entry key="POS*">
              <bean class="org.springframework.batch.item.file.transform.FixedLengthTokenizer"
                  p:columns="4-7,8-12,13-14,15-20" p:names="${orders.columns}"/>
            </entry>
          </map>
        </property>
        <property name="fieldSetMappers">
          <map>
            <entry key="*">
              <bean class="org.springframework.batch.item.file.mapping.BeanWrapperFieldSetMapper" p:targetType="shop.Order"/>
            </entry>
          </map>
        </property>
      </bean>
    </property>
  </bean>
</beans>
